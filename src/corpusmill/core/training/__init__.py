"""Training in legs, for every framework."""
