"""What the speech formats share: utterances, and the audio that they name."""
