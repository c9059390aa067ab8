"""Snakemake's own command, with a plain ending also for what happens before it has read the Snakefile."""

import sys

from corpusmill.cli.collector import collect_rarely

if __name__ == "__main__":
    try:
        collect_rarely()
        from snakemake.cli import main

        from corpusmill.workflow.seam import endings

        endings.install()
        sys.argv[0] = "snakemake"  # As its usage and its banner name it.
        main()
    except KeyboardInterrupt:
        print("Interrupted before any job began.", file=sys.stderr)
        sys.exit(130)
