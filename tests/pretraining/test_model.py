import json
import math

import pytest

from corpusmill.core.scores import estimate
from corpusmill.pretraining.scoring import measure
from corpusmill.pretraining.wordpiece import Encoder, read_vocabulary
from tests.project import CHECKOUT, in_environment

ORACLES = CHECKOUT / "tests/pretraining"
TEXT = "The hungry Queen, née Fox, 最 hides a bicycle."


def test_transformers_loads_the_export_whole_and_agrees_with_it(trained, tmp_path):
    home = trained.results / "pretraining/m"
    records = in_environment(
        "tensorflow", ORACLES / "oracle_tfrecord.py", home / "data/eval/stories-dev.tfrecord"
    )
    (tmp_path / "records.json").write_text(json.dumps(records))
    theirs = in_environment(
        "torch", ORACLES / "oracle_bert.py", home / "best", tmp_path / "records.json", TEXT
    )

    assert theirs["loading"]["missing_keys"] == theirs["loading"]["unexpected_keys"] == []
    assert not any(theirs["loading"].values())
    ours = [loss for row in trained.rows(home / "predictions/stories-dev.jsonl") for loss in row["losses"]]
    assert ours == pytest.approx(theirs["losses"], abs=1e-4)
    assert Encoder(read_vocabulary(home / "best/vocab.txt"), lowercase=True).encode(TEXT) == theirs["ids"]


def test_the_unigram_baseline_is_scored_on_the_same_words():
    rows = [
        {"targets": [0, 1], "guesses": [0, 0], "losses": [1, 2]},
        {"targets": [1], "guesses": [1], "losses": [6]},
    ]
    scores = {(each.model, each.metric): estimate(each)[0] for each in measure(rows, [0, 2])}
    unigram = -(math.log(1 / 4) + 2 * math.log(3 / 4)) / 3
    assert scores["bert", "loss"] == pytest.approx(3)
    assert scores["bert", "perplexity"] == pytest.approx(math.exp(3))
    assert scores["baseline-unigram", "loss"] == pytest.approx(unigram)
    assert scores["bert", "accuracy"] == scores["baseline-unigram", "accuracy"] == pytest.approx(200 / 3)
