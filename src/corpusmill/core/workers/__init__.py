"""Data-parallel workers: each framework's own launcher on one machine, and srun across several."""
