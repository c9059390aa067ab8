"""corpusmill: raw corpora to trained, scored models.

This file is imported in every framework's environment, so it imports nothing until it is asked.
"""


def snakefile() -> str:
    """The path to give a Snakemake `module`."""
    from corpusmill.core.home import WORKFLOW

    return str(WORKFLOW / "Snakefile")
