"""Sequence-to-sequence models of transformers: scored, fine-tuned, or making text for Marian's models."""
