"""Where each step runs, and what it asks of a scheduler."""
