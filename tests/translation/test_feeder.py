"""What OpusTrainer gives Marian."""

from pathlib import Path

import pytest

from corpusmill.translation.data.alignments import SPACE, tokenize
from corpusmill.translation.data.shards import write_text
from corpusmill.translation.data.vocab import load_vocabulary, train_vocabulary
from corpusmill.translation.model.options import Lesson
from corpusmill.translation.roles import Network
from corpusmill.translation.settings import Vocabulary
from corpusmill.translation.single import preset_role
from tests.project import in_environment


@pytest.fixture
def feed(frameworks, tmp_path):
    def feed(legs, datasets, **settings):
        """Legs of one update of 250 lines, which are the same however they are made."""
        for name, lines in datasets.items():
            (tmp_path / f"{name}.tsv").write_text("".join(f"{line}\n" for line in lines))
        teacher = preset_role("laptop", ["en", "de"], "teacher", "tiny", False).part(Network)
        lesson = Lesson(**teacher | {"languages": ["en", "zh"], "batch_size": 250} | settings)
        probe = Path(__file__).with_name("probe_feeder.py")
        unbroken, resumed, helped = in_environment("marian", probe, tmp_path, lesson.model_dump_json(), legs)
        assert unbroken == resumed == helped
        assert [len(leg) for leg in unbroken] == [250] * legs
        return [line.split("\t") for leg in unbroken for line in leg]

    return feed


@pytest.mark.parametrize(
    ("mode", "shares"),
    [("one-stage", [30] * 10), ("two-stage", [40] * 6 + [0] * 4)],
    ids=lambda each: str(each),
)
def test_a_curriculum_mixes_in_the_back_translations(feed, mode, shares):
    datasets = {
        name: [f"{name}\t{n}" for n in range(size)]
        for name, size in [("original", 900), ("backtranslated", 120)]
    }
    names = [name for name, _ in feed(4, datasets, curriculum=mode)]
    assert [names[start : start + 100].count("backtranslated") for start in range(0, 1000, 100)] == shares


def test_modifiers_change_and_add_lines_and_the_legs_stay_whole(feed):
    pairs = [f"a dog {n}.\tein hund {n}." for n in range(1000)] + [".\t."] * 100
    modifiers = {"UpperCase": 0.2, "TitleCase": 0.2, "RemoveEndPunct": 0.5, "Typos": 0.5, "Noise": 0.1}
    lines = feed(3, {"original": pairs}, modifiers=modifiers)
    assert all(len(line) == 2 and all(line) for line in lines)
    assert {target[:8] for _, target in lines} > {"EIN HUND", "Ein Hund", "ein hund"}
    assert any(target.startswith("ein") and not target.endswith(".") for _, target in lines)
    assert any(target.startswith("ein") and not source.startswith("a dog") for source, target in lines)
    assert any(source == target != "." for source, target in lines)


def test_links_between_words_become_links_between_pieces_within_the_crop(feed, tmp_path):
    source, target = "The dog, barking, runs.", "狗 OK叫。"
    write_text(tmp_path / "pairs.zst", [f"{source}\t{target}"])
    vocabulary = Vocabulary(vocab_size=30, vocab_sample=1)
    (tmp_path / "vocab.spm").write_bytes(train_vocabulary(tmp_path / "pairs.zst", [0, 1], True, vocabulary))
    tokens = [tokenize(source), tokenize(target)]
    assert tokens[1] == ["狗", SPACE, "OK", "叫", "。"]
    words = [("dog", "狗"), ("barking", "叫"), (".", "。")]
    links = " ".join(f"{tokens[0].index(one)}-{tokens[1].index(other)}" for one, other in words)
    pieces = [load_vocabulary(tmp_path / "vocab.spm").encode(side, out_type=str) for side in (source, target)]

    line = "\t".join([*map(" ".join, tokens), links])
    settings = {
        "aligned": True,
        "guided_alignment": 0.1,
        "max_length": len(pieces[0]),
    }  # It cuts the full stop.
    fed = feed(1, {"original": [line] * 500}, **settings)[0]
    assert fed[:2] == [source, target]
    linked = {}
    for one, other in (map(int, link.split("-")) for link in fed[2].split()):
        linked[pieces[1][other]] = linked.get(pieces[1][other], "") + pieces[0][one].strip(SPACE)
    assert linked == {"狗": "dog", "叫": "barking"}


def test_corpora_have_their_shares_and_no_modifier_harms_a_tag(feed):
    datasets = {"original-1": ["<a> one dog.\teins"] * 300, "original-2": ["two dogs.\tzwei"] * 3000}
    modifiers = {"UpperCase": 0.2, "TitleCase": 0.2, "Typos": 0.5}
    lines = feed(4, datasets, shares=[0.71, 0.29], tags=["<a>"], modifiers=modifiers)
    first = [source for source, target in lines if target.lower() == "eins"]
    assert len(first) == 710
    assert all(source.startswith("<a> ") for source in first)
    assert {*first} > {"<a> ONE DOG.", "<a> One Dog.", "<a> one dog."}
