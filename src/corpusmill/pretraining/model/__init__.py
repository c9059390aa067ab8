"""The encoders and their training."""
