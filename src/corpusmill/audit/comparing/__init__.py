"""Where two runs part, for `audit diff` and `audit replay`."""
