"""The public reader, installed as the docs say: without our dependencies, beside a user's TensorFlow."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from corpusmill.core.environments import venvs
from tests.project import CHECKOUT, uv
from tests.sharing import made_once


def probe(folder):
    python = venvs.ensure(venvs.choose_lock("tensorflow", "cpu"))
    uv("pip", "install", "--no-deps", "--python", python, "--target", folder / "site", CHECKOUT)
    real = os.environ.get("CORPUSMILL_TEST_DATA")
    google = [Path(real, "bert/tf_examples.tfrecord")] if real else []
    command = [python, "-P", CHECKOUT / "tests/pretraining/probe_reader.py", folder, *google]
    variables = os.environ | {"PYTHONPATH": str(folder / "site")}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def seen(frameworks, tmp_path_factory, worker_id):
    return json.loads(made_once(tmp_path_factory, worker_id, "reader", probe)[1])


def joined(batches):
    return [number for batch in batches for number in batch]


def test_it_is_the_installed_copy_and_loads_tensorflow_only_when_called(seen):
    assert "/site/corpusmill/" in seen["module"]
    assert not seen["tensorflow_came_early"]


@pytest.mark.parametrize(("files", "count"), [("mixed", 145), ("many", 210)])
def test_each_record_comes_once_an_epoch_in_full_batches_and_a_new_order(seen, files, count):
    assert {len(batch) for batch in seen[files]} == {6}
    first, second = joined(seen[files])[:count], joined(seen[files])[count : 2 * count]
    assert sorted(first) == sorted(second) == list(range(count))
    assert first != second


def test_files_are_interleaved_and_their_records_shuffled(seen):
    order = joined(seen["mixed"])[:145]
    assert {sum(number >= first for first in (50, 81, 115)) for number in order[:10]} == {0, 1, 2, 3}
    assert [number for number in order if number < 50] != list(range(50))


def test_the_order_depends_on_the_seed_and_not_on_how_the_files_are_listed(seen):
    assert seen["reordered"] == seen["mixed"] != seen["reseeded"]


def test_a_batch_may_be_larger_than_the_data(seen):
    assert sorted(seen["tiny"][0]) == [1, 1, 1, 2, 2, 2]


def test_it_resumes_at_its_exact_place(seen):
    for files, step, batches in seen["resumed"]:
        assert batches == seen[files][step : step + 30], (files, step)


def test_a_resume_reads_neither_earlier_epochs_nor_earlier_records(seen):
    earlier, later = seen["far"]
    assert earlier[5:] == later
    assert sorted(joined(seen["past_damage"])) == list(range(20, 30))


def test_a_rank_gets_its_part_of_the_joined_batch(seen):
    assert seen["second_of_three"] == [batch[2:4] for batch in seen["mixed"][3:23]]
    assert seen["unsharded"] == seen["mixed"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("length", "Set `max_seq_length` to 4."),
        ("type", "lack `input_mask`"),
        ("unknown type", "must be bert, albert or electra"),
        ("predictions", "`max_predictions_per_seq` must be a whole number"),
        ("batch", "`per_gpu_batch_size` must be a whole number, at least 1"),
        ("missing", "No file matches"),
        ("folder", "is a folder"),
        ("empty", "There are no records"),
        ("text", "is no TFRecord file"),
        ("flipped", "corrupted record"),
        ("seek", "corrupted record"),
        ("cut", "truncated record"),
    ],
)
def test_a_fault_is_named(seen, fault, message):
    assert message in seen["refusals"][fault]


def test_it_reads_googles_own_records(real_data, seen):
    assert seen["google_distinct"] == 60
    assert seen["google"] == {
        **{name: ["int64", 60, 128] for name in ("input_ids", "input_mask", "segment_ids")},
        **{name: ["int64", 60, 20] for name in ("masked_lm_positions", "masked_lm_ids")},
        "masked_lm_weights": ["float32", 60, 20],
        "next_sentence_labels": ["int64", 60, 1],
    }
