import pytest

from corpusmill.core.errors import UserError


def add_pairs(project, en, de, **settings):
    project.write("c.en", en)
    project.write("c.de", de)
    project.config["corpora"]["c"] = {"format": "parallel", "path": {"en": "c.en", "de": "c.de"}, **settings}


def test_every_record_is_counted_and_every_drop_is_saved(project):
    add_pairs(project, b"a\tb\n\nc\nd\xff\ne\n", b"A\tB\nX\nC\nD\nE\n")
    project.build("corpora/c")
    assert project.json("corpora/c/ledger.json") == {
        "format_version": 1,
        "read": 5,
        "kept": 3,
        "dropped": {"empty": 1, "invalid_utf8": 1},
        "repaired": {"tab": 1},
    }
    drops = project.rows("corpora/c/dropped.jsonl")
    assert [(drop["source"], drop["reason"]) for drop in drops] == [
        ("c.en:2", "empty"),
        ("c.en:4", "invalid_utf8"),
    ]
    assert drops[1]["record"]["translation"]["en"].encode(errors="surrogateescape") == b"d\xff"


@pytest.mark.parametrize(
    ("de", "message"),
    [
        ("A\n\n\n", r"2 of 3 records were dropped, over the limit of 50%: empty 2 \(first at c.de:2\)"),
        ("\n\n\n", "none of 3 records was kept. Dropped: empty 3"),
    ],
)
def test_too_many_drops_are_refused_with_their_reasons(project, de, message):
    add_pairs(project, "a\nb\nc\n", de)
    with pytest.raises(UserError, match=message):
        project.build("corpora/c")
    assert not (project.results / "corpora").exists()


def test_the_limit_can_be_raised(project):
    add_pairs(project, "a\nb\nc\n", "A\n\n\n", max_dropped=0.9)
    project.build("corpora/c")
    assert project.json("corpora/c/ledger.json")["kept"] == 1


def test_a_few_bad_lines_do_not_outweigh_a_long_document(project):
    project.write("c.txt", b"line\n" * 100 + b"\xff\n\xfe\n")
    project.config["corpora"]["c"] = {"format": "text", "path": "c.txt"}
    project.build("corpora/c")
    assert project.json("corpora/c/ledger.json")["dropped"] == {"invalid_utf8": 2}
