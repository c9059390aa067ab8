"""Jasper and its training, as far as they are the same in both backends."""
