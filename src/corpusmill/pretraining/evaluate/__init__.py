"""From a trained encoder to predictions and scores."""
