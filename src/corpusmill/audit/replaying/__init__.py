"""`audit replay`: choosing the steps, and running them again."""
