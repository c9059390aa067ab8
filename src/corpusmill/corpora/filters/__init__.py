"""Keeping a record, or dropping it with a reason."""
