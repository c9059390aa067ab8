"""Loading, running and fine-tuning a transformers model in PyTorch, for any family."""
