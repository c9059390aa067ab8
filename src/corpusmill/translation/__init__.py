"""Translation: parallel text to a Marian model, fed by OpusTrainer."""
