"""From utterances to a checked manifest, labels and features."""
