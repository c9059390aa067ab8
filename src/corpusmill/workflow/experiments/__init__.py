"""Experiments: variants, seeds and a grid as ordinary entries, and their scores as a paper's table."""
