"""sacrebleu's score of a leg's dev translations. Only the launcher's Python has sacrebleu, so it is asked."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json_lines
from corpusmill.core.steps.running import PYTHON_VARIABLE
from corpusmill.translation.evaluate.decoding import read_plain


def dev_score(metric: str, trg: str, pairs: Path, translations: Path, about: Sequence[Path]) -> float:
    """`about` is empty, or has the file with each pair's further references."""
    references, hypotheses = [line.split("\t")[1] for line in read_plain(pairs)], [*read_plain(translations)]
    if len(hypotheses) != len(references):
        raise UserError(f"Marian wrote {len(hypotheses):,} translations for {len(references):,} sentences.")
    carried = [row["carried"] for file in about for row in read_json_lines(file)] or [{}] * len(references)
    rows = [
        columns | {"reference": reference, "hypothesis": hypothesis}
        for columns, reference, hypothesis in zip(carried, references, hypotheses, strict=True)
    ]
    # The first folder holds our package. A site's further ones are for Marian's Python.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONHOME"}
    variables["PYTHONPATH"] = variables["PYTHONPATH"].split(os.pathsep)[0]
    command = [os.environ[PYTHON_VARIABLE], "-P", "-m", __name__, metric, trg]
    given = json.dumps(rows).encode()
    return float(
        subprocess.run(command, input=given, env=variables, stdout=subprocess.PIPE, check=True).stdout
    )


if __name__ == "__main__":
    from corpusmill.translation.evaluate.scoring import corpus_score

    print(corpus_score(json.load(sys.stdin), *sys.argv[1:]))
