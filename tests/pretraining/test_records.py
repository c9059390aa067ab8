from collections import Counter
from random import Random

import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.sentences import sentences
from corpusmill.pretraining.data_settings import Instances
from corpusmill.pretraining.instances import InstanceMaker
from corpusmill.pretraining.tfrecord import encode_example, write_tfrecord
from corpusmill.pretraining.wordpiece import SPECIAL, Encoder
from tests.project import CHECKOUT, Project, in_environment

IDS = {piece: index for index, piece in enumerate([*SPECIAL, *map(str, range(5, 21_000))])}
ORACLE = CHECKOUT / "tests/pretraining/oracle_tfrecord.py"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('One. "Two?" Three\nfour', ["One.", '"Two?"', "Three", "four"]),
        ("It is 3.5 m , e.g. here . No. 5 won .", ["It is 3.5 m , e.g. here .", "No. 5 won ."]),
        ("一。二", ["一。", "二"]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


def test_a_corpus_cannot_smuggle_in_a_special_piece():
    encoder = Encoder([*SPECIAL, "[", "]", "mask", "-"], lowercase=True)
    assert encoder.encode("[MASK] <unk> @-@") == [5, 7, 6, 1, 8]


def test_instances_follow_berts_recipe():
    # Each piece is 1000 times its document's number plus its place, so an instance shows where it came from.
    documents = [
        [list(range(1000 * number + start, 1000 * number + start + 10)) for start in range(0, 900, 10)]
        for number in range(1, 21)
    ]
    maker = InstanceMaker(IDS, Instances(max_seq_length=64, max_predictions_per_seq=10))
    tally = Counter()
    for index in list(range(20)) * 5:
        for instance in maker.instances(documents, index, Random(tally.total())):
            length, count = sum(instance["input_mask"]), int(sum(instance["masked_lm_weights"]))
            tokens = instance["input_ids"][:length]
            for place, original in zip(
                instance["masked_lm_positions"][:count], instance["masked_lm_ids"], strict=False
            ):
                tally[
                    "masked" if tokens[place] == 4 else "kept" if tokens[place] == original else "swapped"
                ] += 1
                tokens[place] = original
            middle = tokens.index(3)
            first, second = tokens[1:middle], tokens[middle + 1 : -1]
            assert (tokens[0], tokens[-1], len(instance["input_ids"])) == (2, 3, 64)
            assert instance["segment_ids"][:length] == [0] * (middle + 1) + [1] * (len(second) + 1)
            assert all(part == list(range(part[0], part[0] + len(part))) for part in (first, second))
            is_next = first[0] // 1000 == second[0] // 1000
            assert instance["next_sentence_labels"] == [int(not is_next)]
            assert not is_next or 0 < second[0] - first[-1] <= 10
            tally.update(instances=1, next=is_next, tokens=length, chosen=count)
    assert tally["chosen"] / tally["tokens"] == pytest.approx(0.15, abs=0.01)
    shares = [tally[kind] / tally["chosen"] for kind in ("masked", "kept", "swapped")]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.01)
    assert tally["next"] / tally["instances"] == pytest.approx(0.5, abs=0.05)


def test_googles_records_written_again_by_us_read_the_same_in_tensorflow(frameworks, real_data, tmp_path):
    googles = in_environment("tensorflow", ORACLE, real_data / "bert/tf_examples.tfrecord")
    rows = [dict(zip(googles, values, strict=True)) for values in zip(*googles.values(), strict=True)]
    write_tfrecord(tmp_path / "ours.tfrecord", map(encode_example, rows))
    assert len(rows) == 60
    assert in_environment("tensorflow", ORACLE, tmp_path / "ours.tfrecord") == googles


def test_a_single_document_is_explained(tmp_path):
    project = Project(tmp_path, "pretraining")
    project.write("data/train.txt.gz", "One sentence.\nAnother one.\n")
    with pytest.raises(UserError, match="put a blank line between documents"):
        project.build("pretraining/m/data")


def test_a_given_vocabulary_is_used_and_checked(tmp_path):
    project = Project(tmp_path, "pretraining")
    letters = "abcdefghijklmnopqrstuvwxyz."
    pieces = ["the", *SPECIAL, *letters, *(f"##{letter}" for letter in letters)]
    project.write("vocab.txt", "\r\n".join(pieces))
    project.model("pretraining")["vocab"] = "vocab.txt"
    project.build("pretraining/m/vocab")
    assert (project.results / "pretraining/m/data/vocab.txt").read_bytes().decode().split("\n")[:-1] == pieces
    for bad, message in (
        (pieces[:5], r"lacks \[MASK\]"),
        (pieces[:6], r"becomes \[UNK\]"),
        (pieces * 2, "also at"),
    ):
        project.write("vocab.txt", "\n".join(bad))
        with pytest.raises(UserError, match=message):
            project.build("pretraining/m/vocab")


def test_more_shards_than_documents_work_and_fewer_shards_leave_no_old_one(tmp_path):
    project = Project(tmp_path, "pretraining")
    project.write("data/train.txt.gz", "The dog sees.\nThe cat.\n\nThe queen hides.\nThe fox.\n")
    for shards, documents in ((3, [1, 1, 0]), (1, [2])):
        project.model("pretraining")["shards"] = shards
        steps = [f"pretraining/m/shard/{shard:05d}" for shard in range(shards)]
        project.build(*steps)
        assert [project.receipt(step)["counts"]["documents"] for step in steps] == documents
        assert len(list(project.results.glob("pretraining/m/data/train/*.tfrecord"))) == shards
