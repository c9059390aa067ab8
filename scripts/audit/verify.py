"""Verify the results folder that is named, whose raw files are in the working folder."""

import sys

from corpusmill.cli.main import main

if __name__ == "__main__":
    sys.argv[1:] = ["audit", "verify", "--project", ".", "--", sys.argv[1]]
    sys.exit(main())
