"""corpusmill: raw corpora to trained, scored models.

This file is imported in every framework's environment, so it imports nothing itself.
"""
