"""The seam with Snakemake. The rest of the package knows nothing of it."""
