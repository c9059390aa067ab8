"""`audit trace`, back from a result and on from a corpus line."""
