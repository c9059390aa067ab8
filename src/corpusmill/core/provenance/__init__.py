"""What made each result: receipts, their chain, and model cards."""
