"""Proving a result from its receipts, and finding where two runs part. It knows no family."""
