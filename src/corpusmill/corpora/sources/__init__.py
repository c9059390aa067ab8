"""Corpora that come from a URL: fetched into a per-user cache, and unpacked into the results folder."""
