"""Scores with signatures and intervals, and their baselines."""
