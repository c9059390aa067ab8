"""Raw corpora: one reader per format, the filters and the ledger."""
