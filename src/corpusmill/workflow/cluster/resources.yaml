# What a step asks of a scheduler. A kind's `resources` in rules/ say where it differs from this.
# Their `presets` hold the changes for a preset; one that is not named takes those of `full`, but for `laptop`.
# Their `by_setting` holds those for a value of a step's setting, such as a corpus's `format`.
# A rate holds for all inputs, or is given by their names, as in {pairs: 2}. `raw` names the raw data behind a step.
mem_mb: 2000        # for each worker
mem_per_mb: 0       # and this many for each megabyte of its inputs
runtime: 20         # minutes at the least
minutes_per_gb: 30  # for each gigabyte of its inputs; the shards that read one file divide it
sample: null        # the setting that limits how many of its input's records it takes
gpu: false          # whether it uses a GPU where its `device` is one
network: false      # whether it fetches, and so runs where the driver does
