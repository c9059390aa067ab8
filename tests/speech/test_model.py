"""The network and its updates, beside independent implementations."""

import json

import jiwer
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.validation import edit_distance
from corpusmill.speech.settings import Speech
from tests.project import CHECKOUT, in_environment
from tests.sharing import made_once
from tests.speech.made_up import MODEL, random_batches

HERE = CHECKOUT / "tests/speech"
BACKENDS = ("mindspore", "torch")
NOVOGRAD = yaml.safe_load((HERE / "novograd.yaml").read_text())
LEARNING = {
    "batch_size": 10,
    "learning_rate": 0.02,
    "warmup_steps": 2,
    "hold_steps": 1,
    "decay_steps": 5,
    "final_rate_share": 0,
    "weight_decay": 0.5,
    "clip_norm": 8,
}


@pytest.fixture(scope="module")
def probed(frameworks, tmp_path_factory, worker_id):
    """Five updates of two passes each, by both backends and by the oracle."""

    def run(folder):
        MODEL.write(folder)
        random, batches = np.random.default_rng(0), random_batches(folder / "store")
        before = {
            name: random.normal(name.endswith(("gamma", "variance")), 0.25, shape).astype(np.float32)
            for name, shape in MODEL.weight_shapes().items()
        }
        np.savez(folder / "before.npz", **before)
        for position in range(10):
            np.savez(folder / f"{position}.npz", **batches.at(position)._asdict())
        case = {
            "learning": LEARNING,
            "rates": [0.01, 0.02, 0.02, 0.02, 0.01],
            "updates": [[f"{2 * step}.npz", f"{2 * step + 1}.npz"] for step in range(5)],
            "novograd": NOVOGRAD,
        }
        (folder / "case.json").write_text(json.dumps(case))
        ours = {name: in_environment(name, HERE / "probe_updates.py", name, folder) for name in BACKENDS}
        return json.dumps(ours | {"oracle": in_environment("torch", HERE / "oracle_updates.py", folder)})

    return json.loads(made_once(tmp_path_factory, worker_id, "jasper updates", run)[1])


@pytest.fixture(params=BACKENDS)
def found(request, probed):
    return probed[request.param]


def test_updates_are_those_of_pytorchs_plain_functions(found, probed):
    """Dense residuals, dropout, padding, CTC, accumulation, clipping, the schedule and AdamW."""
    ours, theirs = found["float32"], probed["oracle"]
    assert min(theirs["norms"]) < LEARNING["clip_norm"] < max(theirs["norms"])
    assert ours["losses"] == pytest.approx(theirs["losses"], rel=1e-4)
    assert ours["weights"].keys() == theirs["weights"].keys()
    for name, values in theirs["weights"].items():
        np.testing.assert_allclose(ours["weights"][name], values, atol=2e-4, err_msg=name)


def test_novograd_is_nvidias(found):
    for name, values in NOVOGRAD["after"].items():
        np.testing.assert_allclose(found["novograd"][name], values, atol=1e-6)


def test_batches_of_many_shapes_compile_each_graph_once(probed):
    assert probed["mindspore"]["compiles"] == [1, 1, 1]


def test_float16_follows_float32_and_lowers_a_loss_scale_that_overflows(found):
    half, whole = found["float16"], found["float32"]
    assert half["losses"] != whole["losses"]
    # Later the two drift apart, since Adam moves a weight as far for a gradient that is mostly rounding.
    assert half["losses"][:3] == pytest.approx(whole["losses"][:3], rel=0.02)
    assert 1 < half["loss_scale"] < 2**16


def test_bfloat16_follows_float32_with_no_loss_scale(probed):
    short, whole = probed["torch"]["bfloat16"], probed["torch"]["float32"]
    assert short["losses"] != whole["losses"]
    assert short["losses"][:3] == pytest.approx(whole["losses"][:3], rel=0.02)
    assert short["loss_scale"] == 1


def test_padding_does_not_change_an_utterances_output(found):
    alone, padded = found["padding"]
    assert np.shape(alone) == (9, 4)
    np.testing.assert_allclose(alone, padded, atol=1e-4)


def test_presets_have_the_published_sizes():
    small, full = (Speech(preset=name, train="a", dev="b", seed=1) for name in ("5x3", "full"))
    assert [(len(each.blocks), each.repeats) for each in (small, full)] == [(5, 3), (10, 5)]
    shapes = Description(full, Labels.derived(" abcdefghijklmnopqrstuvwxyz'")).weight_shapes()
    assert round(sum(np.prod(shape) for name, shape in shapes.items() if "moving" not in name) / 1e6) == 333


def test_full_is_trained_as_its_authors_config_says():
    """jasper10x5_LibriSpeech_nvgrad_masks.py in OpenSeq2Seq, on LibriSpeech's 281,241 utterances."""
    full = Speech(preset="full", train="a", dev="b", seed=1)
    assert (full.optimizer, full.decay_rates, full.weight_decay) == ("novograd", (0.95, 0.98), 0.001)
    rates = [full.rate(step) for step in (0, full.steps // 2, full.steps)]
    assert rates == pytest.approx([0.02, 1e-5 + (0.02 - 1e-5) / 4, 1e-5])
    assert full.steps * full.batch_size / 281_241 == pytest.approx(400, abs=1)
    assert [full.batch_size // workers // full.passes(workers) for workers in (1, 2, 8, 16)] == [
        32,
        32,
        32,
        16,
    ]


@given(*[st.lists(st.sampled_from(["a", "b", "ab", "é"]), max_size=8).map(" ".join)] * 2)
def test_validation_counts_the_errors_that_jiwer_counts(reference, hypothesis):
    for units, process in ((str.split, jiwer.process_words), (str, jiwer.process_characters)):
        edits = process(reference, hypothesis)
        errors = edits.substitutions + edits.deletions + edits.insertions
        assert edit_distance(units(reference), units(hypothesis)) == errors
