"""Jasper in PyTorch."""
