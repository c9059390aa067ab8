"""What a results folder holds that no current target needs. Only what corpusmill is known to have written."""
