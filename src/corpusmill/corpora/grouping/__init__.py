"""`score_by`: the value that each scored example has in the columns that it names."""
