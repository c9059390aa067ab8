"""A corpus of a project, built through the launcher."""

import io

import numpy as np
import soundfile

from corpusmill.corpora.records import read_records
from tests.corpora.samples import Outcome


def built(project, name="c", /, **entry):
    """With `entry`, the config's corpus of that name is replaced first."""
    if entry:
        project.config["corpora"][name] = entry
    project.build(f"corpora/{name}")
    records = list(read_records(project.results / f"corpora/{name}/records.zst"))
    return Outcome(
        records, project.json(f"corpora/{name}/ledger.json"), project.rows(f"corpora/{name}/dropped.jsonl")
    )


def tone(number, seconds=0.5):
    """A WAV file that sounds like no other number's."""
    samples = np.random.default_rng(number).uniform(-0.5, 0.5, int(8000 * seconds))
    soundfile.write(content := io.BytesIO(), samples, 8000, format="WAV")
    return content.getvalue()
