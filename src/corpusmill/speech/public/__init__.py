"""Public speech models in transformers: wav2vec2 and its kin, and Whisper."""
