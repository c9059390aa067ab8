"""`outputs`: the answers of a system from elsewhere, in a file with a line for each record."""
