"""Downstream tasks on transformers models, in PyTorch."""
