"""Jasper and its training."""
