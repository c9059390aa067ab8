"""Python's cycle collector, set for a command that imports much and ends soon."""

import atexit
import gc

ALLOCATIONS_PER_COLLECTION = 200_000


def collect_rarely() -> None:
    """By default it goes over Snakemake's modules again and again, which is a fifth of the start-up."""
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
