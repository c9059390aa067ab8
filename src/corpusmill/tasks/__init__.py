"""Downstream tasks: fine-tuning transformers models in PyTorch."""
