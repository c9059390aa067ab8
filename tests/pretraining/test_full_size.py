"""What `full` has beyond the other presets: a last phase on longer records, and the card's own precision."""

import shutil
from contextlib import chdir

import numpy as np
import pytest
from pydantic import ValidationError

from corpusmill.core.errors import UserError
from corpusmill.core.training.checkpoints import Leg
from corpusmill.pretraining.goal import LastPhaseGoal
from corpusmill.pretraining.model.pretrained import read_export
from corpusmill.pretraining.model.weights import initial_weights
from corpusmill.pretraining.settings import MODEL_TYPES, Pretraining
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.pretraining.data_project import columns
from tests.project import Project
from tests.sharing import made_once

TRAIN = "pretraining/m/train"
POSITIONS = "bert.embeddings.position_embeddings.weight"


def entry(**given):
    return Pretraining.model_validate({"preset": "full", "train": "a", "dev": "b", "seed": 1} | given)


def two_phases(folder, **settings):
    """The long records begin within the second leg."""
    project = Project(folder, "pretraining")
    project.model("pretraining").update(
        {"long_seq_length": 64, "long_after_steps": 3, "steps": 6, "leg_steps": 2, "micro_batch_size": 9}
        | {"num_hidden_layers": 1, "initialisation": "normal", "weight_decay": 0, "test": [], "shards": 1}
        | settings
    )
    return project


@pytest.fixture
def long(frameworks, tmp_path_factory, worker_id, tmp_path):
    folder, _ = made_once(
        tmp_path_factory, worker_id, "long", lambda to: two_phases(to).run(f"results/{TRAIN[:-5]}best")
    )
    project = two_phases(tmp_path / "long")
    shutil.copytree(folder / "results", project.results)
    return project


def test_the_later_positions_are_trained_on_records_of_their_own(long):
    shapes = [
        [
            columns(long.results / f"pretraining/m/data/train/{name}.tfrecord")[key].shape[1]
            for key in ("input_ids", "masked_lm_ids")
        ]
        for name in ("00000", "long/00000")
    ]
    assert shapes == [[32, 5], [64, 10]]
    table = read_export(long.results / "pretraining/m/best", "bert").weights[POSITIONS]
    first = initial_weights({POSITIONS: table.shape}, long.receipt(TRAIN)["plan"]["settings"]["seed"])
    assert np.flatnonzero((table != first[POSITIONS]).any(1)).tolist() == list(range(64))


def assert_a_resume_changes_no_bit(long):
    unbroken = long.digests("pretraining/m/best"), long.receipt(TRAIN)["legs"][-1]["state_sha256"]
    for folder in ("checkpoints", "pretraining/m/best"):
        shutil.rmtree(long.results / folder)
    for steps in (4, 6):
        long.model("pretraining")["steps"] = steps
        long.build(TRAIN)
    assert "found 2 finished legs" in (long.results / f"logs/{TRAIN}.log").read_text()
    assert (long.digests("pretraining/m/best"), long.receipt(TRAIN)["legs"][-1]["state_sha256"]) == unbroken


def test_a_resume_within_the_long_phase_changes_no_bit(long):
    assert_a_resume_changes_no_bit(long)


@pytest.mark.gpu
@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_a_resume_on_a_gpu_changes_no_bit(tmp_path, model_type):
    project = two_phases(tmp_path, model_type=model_type, device="gpu", precision="auto")
    project.build(TRAIN)
    assert_a_resume_changes_no_bit(project)


def test_a_rehearsal_is_of_the_hardest_batch_and_a_lack_of_memory_names_its_setting(long):
    long.model("pretraining")["precision"] = "tf32"
    seen = long.probe(TRAIN, "tests/pretraining/probe_rehearsal.py")
    short, longer = [[9, 32, 5, True], [7, 32, 5, True]], [*[[5, 64, 10, True]] * 3, [1, 64, 10, True]]
    assert list(seen["training"].values()) == [short] * 3 + [longer] * 3
    assert seen["rehearsal"] == {"1": longer, "2": longer}
    assert not seen["tf32_afterwards"]
    assert seen["exhausted"].endswith("memory in update 1. Lower `micro_batch_size`, which is 9.")


def test_the_best_model_is_of_the_last_phase():
    legs = [Leg(step, 0, 0, {"loss": loss}, "", 0, {}) for step, loss in enumerate([2, 1, 4, 3, 5], 1)]
    goal = LastPhaseGoal("loss", higher_is_better=False, short_steps=2)
    assert [goal.best(legs[:count]) for count in range(1, 6)] == [0, 1, 2, 3, 3]
    assert [goal.stalled(legs[:count]) for count in range(1, 6)] == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("given", "short_steps"),
    [
        ({}, 900_000),
        ({"steps": 2000, "decay_steps": 1000}, 900),
        ({"decay_steps": None, "long_after_steps": 5}, 5),
        ({"preset": "base"}, None),
        ({"model_type": "albert"}, None),
        ({"max_seq_length": 512}, None),
        ({"max_position_embeddings": 128}, None),
        ({"decay_steps": None}, None),
        ({"model": "pretraining/other"}, None),
        ({"long_seq_length": None}, None),
    ],
)
def test_full_has_a_last_tenth_at_512_where_that_can_be(given, short_steps):
    settings = entry(**given)
    assert settings.short_steps(settings.decay_steps) == short_steps
    if short_steps:
        long = settings.lengthened(settings)
        assert (long.max_seq_length, long.max_predictions_per_seq) == (512, 80)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"long_seq_length": 128}, "over `max_seq_length`"),
        ({"long_seq_length": 513}, "over `max_position_embeddings`"),
        ({"long_seq_length": 512, "decay_steps": None}, "without `decay_steps`"),
        ({"preset": "base", "long_after_steps": 5}, "needs a `long_seq_length`"),
    ],
)
def test_a_long_phase_that_cannot_be_is_refused(given, message):
    with pytest.raises(ValidationError, match=message):
        entry(**given)


def test_a_long_phase_that_may_never_come_is_warned_of():
    assert not list(entry().warnings())
    for given in ({"steps": 900_000}, {"patience": 3}):
        (warning,) = entry(**given).warnings()
        assert "before the long records begin, after update 900,000" in warning


def test_supplied_records_have_no_long_phase(tmp_path):
    def inputs():
        project.save_config()
        with chdir(tmp_path):
            return Graph(load_config([])).steps[TRAIN].inputs

    project = two_phases(tmp_path, vocab="vocab.txt")
    project.write("vocab.txt", "[PAD]\n")
    project.config["corpora"]["stories"] = {"format": "tfrecord", "url": "https://example.org/a.tfrecord"}
    with pytest.raises(UserError, match="long_seq_length: the records of 'stories' have one length"):
        inputs()
    project.model("pretraining")["preset"] = "full"
    assert "long" not in inputs()


@pytest.mark.parametrize(
    ("capability", "precision"),
    [(None, "float32"), ((6, 0), "float32"), ((7, 0), "float16"), ((7, 5), "float16"), ((8, 0), "bfloat16")],
)
def test_full_trains_in_the_cards_fastest_precision(capability, precision):
    assert {
        entry(model_type=each).on_card(capability).precision for each in ("bert", "albert", "electra")
    } == {precision}
    assert entry(preset="base").on_card(capability).precision == "float32"
