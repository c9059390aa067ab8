import gzip
import json
import re

import numpy as np
import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.formats import tfrecord
from corpusmill.pretraining.data.tfrecord import Feature, RecordEncoder
from tests.pretraining.data_project import WORDS, DataProject, columns, numbered_text, segments
from tests.project import CHECKOUT, in_environment


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Four records' features, for a model of the tests' default layout."""
    text = numbered_text(documents=2, sentences=2)
    records = DataProject(tmp_path_factory.mktemp("made"), text, dupe_factor=4).make().records()
    return {name: rows[:4] for name, rows in records.items()}


def encoded(features):
    layout = {name: Feature(rows.shape[1], 2**62, rows.dtype.kind == "f") for name, rows in features.items()}
    return RecordEncoder(layout).encode(features).tobytes()


def supplied(folder, content, **settings):
    project = DataProject(folder, numbered_text(documents=2, sentences=2), **{"train": "own"} | settings)
    project.write("own.tfrecord", content)
    project.config["corpora"]["own"] = {"format": "tfrecord", "path": "own.tfrecord"}
    return project


def rows(features):
    return sorted(zip(*(features[name].tolist() for name in sorted(features)), strict=True))


def test_googles_records_are_read_as_tensorflow_reads_them_and_reach_the_shards(
    frameworks, real_data, tmp_path
):
    path = real_data / "bert/tf_examples.tfrecord"
    theirs = in_environment("tensorflow", CHECKOUT / "tests/pretraining/oracle_tfrecord.py", path)
    assert {name: values.tolist() for name, values in columns(path).items()} == theirs
    settings = {
        "max_seq_length": 128,
        "max_predictions_per_seq": 20,
        "vocab": str(path.with_name("vocab.txt")),
    }
    project = supplied(tmp_path, gzip.compress(path.read_bytes()), **settings).make()
    assert len(rows(project.records())) == 60
    assert rows(project.records()) == rows(columns(path))


def test_supplied_records_mix_with_text_and_count_as_their_unmasked_pieces(made, tmp_path):
    project = supplied(tmp_path, encoded(made) * 2, train=["own", "train"], shards=1).make()
    found = rows(project.records())
    assert [found.count(row) for row in rows(made)] == [2] * 4
    assert len(found) >= 8 + 20
    pieces = [piece for first, second in segments(made) for piece in first + second]
    text = [*range(1000, 1020), *range(2000, 2020)]
    expected = np.bincount(pieces * 2 + text, minlength=WORDS)
    assert project.json("pretraining/m/data/unigrams.json") == expected.tolist()


def test_a_supplied_dev_set_is_kept_in_order_and_out_of_training(made, tmp_path):
    project = supplied(tmp_path, encoded(made))
    project.write("dev.txt", encoded({name: values[2:] for name, values in made.items()}))
    project.config["corpora"]["dev"]["format"] = "tfrecord"
    assert project.make().json("pretraining/m/data/ledger.json")["dropped"] == {"leaked": 2}
    assert (columns(project.data / "eval/dev.tfrecord")["input_ids"] == made["input_ids"][2:]).all()


def test_electra_takes_its_own_layout_under_either_names(made, tmp_path):
    unmasked = {name: made[name] for name in ("input_ids", "input_mask", "segment_ids")}
    records = supplied(tmp_path, encoded(unmasked), model_type="electra").make().records()
    assert rows(records) == rows(
        dict(zip(("input_ids", "attention_mask", "token_type_ids"), unmasked.values(), strict=True))
    )
    with pytest.raises(UserError, match="record 1 at offset 0: this record has no `masked_lm_positions`"):
        supplied(tmp_path, encoded(unmasked)).make()


def test_every_cut_and_every_flipped_byte_is_found_and_placed(tmp_path):
    whole, path = encoded({"input_ids": np.array([[1], [2], [3]])}), tmp_path / "r"
    size = len(whole) // 3
    for place in range(len(whole)):
        where = re.escape(f"{path}, record {place // size + 1} at offset {place // size * size}: ")
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(UserError, match=f"{where}.*corrupt"):
            list(tfrecord.read(path, ""))
        if place % size:
            path.write_bytes(whole[:place])
            with pytest.raises(UserError, match=f"{where}.*cut short"):
                list(tfrecord.read(path, ""))
    for content, message in (
        (b"", "is empty"),
        (gzip.compress(whole)[:-9], "truncated.*record 1 at offset 0"),
    ):
        path.write_bytes(content)
        with pytest.raises(UserError, match=message):
            list(tfrecord.read(path, ""))


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("input_ids", lambda rows: rows[:, :32], "has 32 values.*Set `max_seq_length: 32`"),
        ("masked_lm_positions", lambda rows: rows[:, :5], "has 5 values.*`max_predictions_per_seq: 5`"),
        ("input_ids", lambda rows: rows * 0 + WORDS, "holds 21000. The vocabulary has 21,000 pieces"),
        ("masked_lm_positions", lambda rows: rows * 0 + 64, "holds 64. Its values must be from 0 to 63"),
        ("masked_lm_weights", lambda rows: rows * np.nan, "holds nan"),
        ("input_mask", lambda rows: rows * 1.0, "must be a list of int64"),
    ],
)
def test_a_record_that_does_not_fit_the_model_is_named(made, tmp_path, split, name, change, message):
    content = encoded(made) + encoded(made | {name: change(made[name])})
    project = supplied(tmp_path, content, **{"train": "train", split: "own"})
    where = f"own.tfrecord, record 5 at offset {len(encoded(made))}"
    with pytest.raises(UserError, match=f"{where}: `{name}` {message}"):
        project.make()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vocab": None}, "pretraining.m.vocab: 'own' holds ids"),
        ({"model_type": "electra"}, "record 1 at offset 0: this record is masked"),
    ],
)
def test_settings_that_do_not_suit_supplied_records(made, tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        supplied(tmp_path, encoded(made), **settings).make()


@pytest.mark.slow
def test_cat_prints_each_records_features(made, tmp_path):
    printed = supplied(tmp_path, encoded(made)).command("cat", "own").stdout.splitlines()
    assert [json.loads(line)["masked_lm_ids"] for line in printed] == made["masked_lm_ids"].tolist()
