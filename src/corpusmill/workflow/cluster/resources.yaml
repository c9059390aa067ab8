# What a step asks of a scheduler. A kind's `resources` in rules/ say where it differs from this.
# Their `presets` hold the changes for a preset; one that is not named takes those of `full`, but for `laptop`.
mem_mb: 2000        # for each worker
mem_per_mb: 0       # and this many for each megabyte of its inputs
runtime: 20         # minutes
minutes_per_gb: 30  # and this many for each gigabyte of its share of the raw data, or of its inputs if those are more
gpu: false          # whether it uses a GPU where its `device` is one
network: false      # whether it fetches, and so runs where the driver does
