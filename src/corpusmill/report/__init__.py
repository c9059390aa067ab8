"""report.html: a view of a results folder, made from its plans, receipts and results. It knows no family."""
