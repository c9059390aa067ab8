"""One Marian model and its training."""
