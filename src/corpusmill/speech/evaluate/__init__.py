"""From a trained model to transcripts and scores."""
