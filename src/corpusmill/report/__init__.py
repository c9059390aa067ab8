"""report.html: a results folder on one page, made from its plans, receipts and scores. It knows no family."""
