"""`min_similarity` on a real GPU, through the launcher alone. `make gpu-test` runs this."""

import json

import pytest

from tests.corpora.reading import built
from tests.similarity.pairs import COSINES, similar, write_pairs

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("shared_card")]
DEVICE = "gpu"


def test_cosines_are_those_of_sentence_transformers_on_a_cpu(encoders, project):
    write_pairs(project, "a", [0, 1])
    model = str(encoders[0] / "like-labse")
    for margin, dropped in ((-1e-5, 0), (1e-5, 1)):
        entry = similar("a", float(COSINES.min() + margin), model=model, device=DEVICE)
        assert len(built(project, **entry).fates) == dropped
    (receipt,) = project.results.glob("receipts/similarities/*/*/shard-*")
    assert json.loads(receipt.read_text())["ran_on"]["device"] == DEVICE
