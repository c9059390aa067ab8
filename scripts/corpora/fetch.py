"""Fetch a URL, and unpack it if it is an archive."""

from corpusmill.core.steps.job import run
from corpusmill.corpora.sources.fetching import fetch

if __name__ == "__main__":
    run(fetch)
