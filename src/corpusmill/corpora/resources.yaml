read.py: {mem_per_mb: 0.5, minutes_per_gb: 20}
