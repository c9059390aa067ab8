# Snakemake applies this to every run of the workflow, on top of any --profile.

# Receipts decide what runs. Snakemake's other triggers would only cost time.
rerun-triggers: mtime
# After a kill the same command just works: the driver holds a lock that ends with its process.
nolock: true
rerun-incomplete: true
# The default scheduler starts a solver before each job.
scheduler: greedy
