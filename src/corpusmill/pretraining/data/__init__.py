"""From documents to a vocabulary and TFRecords. It needs no framework."""
