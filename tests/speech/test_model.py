import jiwer
import numpy as np
import pytest

from corpusmill.core.scores import estimate
from corpusmill.speech.scoring import measure
from tests.project import CHECKOUT, in_environment


def test_padding_does_not_change_an_utterances_output(trained):
    home = trained.results / "speech/m"
    probe = CHECKOUT / "tests/speech/probe_padding.py"
    alone, padded = in_environment("mindspore", probe, home / "best", home / "data/eval/digits-dev")
    np.testing.assert_allclose(alone, padded, atol=1e-4)


def test_scores_are_jiwers():
    references, hypotheses = ["one two three", "four", "five six"], ["one too three four", "", "five six"]
    rows = [
        {"recording": r, "reference": r, "hypothesis": h} for r, h in zip(references, hypotheses, strict=True)
    ]
    wer, cer, constant, _ = (estimate(each)[0] for each in measure(rows, "four"))
    assert wer == pytest.approx(100 * jiwer.wer(references, hypotheses))
    assert cer == pytest.approx(100 * jiwer.cer(references, hypotheses))
    assert constant == pytest.approx(100 * 5 / 6)
