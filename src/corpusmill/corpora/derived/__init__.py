"""Corpora that are made of others: joined, passed through the user's code, filtered, sampled and split."""
