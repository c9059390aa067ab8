"""Golden digests of the data steps. If one changes, raise that step's revision and then update the table."""

import hashlib

import numpy as np
import pytest
import yaml

from corpusmill.core.io.compression import read_blocks
from corpusmill.speech.data.store import Store
from tests.project import CHECKOUT

GOLDEN = yaml.safe_load("".join(file.read_text() for file in sorted(CHECKOUT.glob("tests/*/golden.yaml"))))


def fingerprint(project, step):
    """Of the content, not its compression."""
    receipt = project.receipt(step)
    digest = hashlib.sha256()
    for _, output in sorted(receipt["outputs"].items()):
        path = project.results / output["path"]
        if path.is_dir():  # Features: their last bits follow the processor.
            store = Store(path)
            digest.update(
                str(
                    [store.texts, store.lengths.tolist(), np.round(store.padded([0])[0, :4, 0, 10], 2)]
                ).encode()
            )
        elif path.stat().st_size:
            digest.update(b"".join(read_blocks(path)))
    return [receipt["plan"]["revision"], digest.hexdigest()[:16]]


@pytest.mark.parametrize("step", GOLDEN)
def test_a_data_step_gives_what_its_revision_always_gave(prepared, step):
    assert fingerprint(prepared, step) == GOLDEN[step]
