"""Pretraining: documents to a BERT model in TensorFlow."""
