"""The network and its updates, beside independent implementations."""

import json

import numpy as np
import pytest
import yaml

from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.model.folders import Description
from corpusmill.speech.settings import Speech
from tests.project import CHECKOUT, in_environment
from tests.sharing import made_once
from tests.speech.made_up import MODEL, random_batches

HERE = CHECKOUT / "tests/speech"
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
def found(frameworks, tmp_path_factory, worker_id):
    """Five updates of two passes each, by MindSpore and by PyTorch."""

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
        ours = in_environment("mindspore", HERE / "probe_updates.py", folder)
        return json.dumps(ours | {"pytorch": in_environment("torch", HERE / "oracle_updates.py", folder)})

    return json.loads(made_once(tmp_path_factory, worker_id, "jasper updates", run)[1])


def test_updates_are_pytorchs(found):
    """Dense residuals, dropout, padding, CTC, accumulation, clipping, the schedule and AdamW."""
    ours, theirs = found["float32"], found["pytorch"]
    assert min(theirs["norms"]) < LEARNING["clip_norm"] < max(theirs["norms"])
    assert ours["losses"] == pytest.approx(theirs["losses"], rel=1e-4)
    assert ours["weights"].keys() == theirs["weights"].keys()
    for name, values in theirs["weights"].items():
        np.testing.assert_allclose(ours["weights"][name], values, atol=2e-4, err_msg=name)


def test_novograd_is_nvidias(found):
    for name, values in NOVOGRAD["after"].items():
        np.testing.assert_allclose(found["novograd"][name], values, atol=1e-6)


def test_batches_of_many_shapes_compile_each_graph_once(found):
    assert found["float32"]["compiles"] == [1, 1, 1]


def test_float16_follows_float32_and_lowers_a_loss_scale_that_overflows(found):
    half, whole = found["float16"], found["float32"]
    assert half["losses"] != whole["losses"]
    # Later the two drift apart, since Adam moves a weight as far for a gradient that is mostly rounding.
    assert half["losses"][:3] == pytest.approx(whole["losses"][:3], rel=0.02)
    assert 1 < half["loss_scale"] < 2**16


def test_padding_does_not_change_an_utterances_output(found):
    alone, padded = found["padding"]
    assert np.shape(alone) == (9, 4)
    np.testing.assert_allclose(alone, padded, atol=1e-4)


def test_presets_have_the_published_sizes():
    small, full = (Speech(preset=name, train="a", dev="b", seed=1) for name in ("5x3", "full"))
    assert [(len(each.blocks), each.repeats) for each in (small, full)] == [(5, 3), (10, 5)]
    shapes = Description(full, Labels.derived(" abcdefghijklmnopqrstuvwxyz'")).weight_shapes()
    assert round(sum(np.prod(shape) for name, shape in shapes.items() if "moving" not in name) / 1e6) == 333
