"""A step: how it is declared, and how one job of it is run."""
