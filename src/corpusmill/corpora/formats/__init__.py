"""One reader per format. Each yields a `Record` or a `Drop` for everything in its files."""
