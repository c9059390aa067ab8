"""`audit verify` and its checks."""
