fetch.py: {network: true, minutes_per_gb: 0}
read.py: {mem_per_mb: 0.5, minutes_per_gb: 20}
