import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.io.digests import digest_value
from corpusmill.translation.data.aligner import UNSEEN, Lexicon, align, learn, symmetrize
from corpusmill.translation.data.alignments import SPACE, alignment_fault, tokenize
from tests.project import Project
from tests.translation.projects import HOME, rows


def test_the_aligner_finds_a_known_reordering_and_leaves_a_particle_out():
    """Word n translates as n + 100, the first two change places, and half the sentences gain a particle."""
    chance, pairs = random.Random(1), []
    for number in range(1500):
        source = chance.sample(range(1, 60), chance.randint(3, 9))
        target = [word + 100 for word in (source[1], source[0], *source[2:])]
        pairs.append((source, target + [999] * (number % 2)))
    forward, backward = learn(pairs), learn([pair[::-1] for pair in pairs])
    expected = [[(0, 1), (1, 0), *((n, n) for n in range(2, len(source)))] for source, _ in pairs]
    right = sum(map(list.__eq__, align(forward, backward, pairs), expected))
    assert right > 0.95 * len(pairs)


KEYS = st.integers(0, 40) | st.integers(0, 2**64 - 1)


@given(st.dictionaries(KEYS, st.floats(0, 1, width=32), min_size=1), st.lists(KEYS))
def test_a_lexicon_is_a_mapping(known, others):
    keys, asked = sorted(known), [*others, *known]
    lexicon = Lexicon(np.array(keys, np.uint64), np.array([known[key] for key in keys], np.float32))
    found = lexicon.look_up(np.array(asked, np.uint64))
    assert found.tolist() == [known.get(key, float(np.float32(UNSEEN))) for key in asked]


@pytest.mark.parametrize(
    ("one", "other", "links"),
    [
        ({(0, 0), (1, 1)}, {(0, 0), (1, 1)}, [(0, 0), (1, 1)]),
        (
            {(0, 0), (0, 1), (0, 2)},
            {(0, 0)},
            [(0, 0), (0, 1), (0, 2)],
        ),  # It grows from neighbour to neighbour,
        ({(0, 0), (0, 2)}, {(0, 0)}, [(0, 0)]),  # but does not leap,
        ({(0, 0), (3, 3)}, {(0, 0)}, [(0, 0), (3, 3)]),  # unless both words are free;
        ({(0, 0), (1, 1), (0, 1)}, {(0, 0), (1, 1)}, [(0, 0), (1, 1)]),  # and one must be.
    ],
)
def test_grow_diag_final_and(one, other, links):
    assert symmetrize(one, other) == links


@given(st.text(st.characters(exclude_characters=SPACE, codec="utf-8")) | st.text("a1 ,狗かी\u0301\xa0"))
def test_tokens_join_to_the_text_again(text):
    tokens = tokenize(text)
    assert " ".join(tokens).split() == tokens
    assert "".join(tokens).replace(SPACE, " ").strip(" ") == " ".join(text.split())


@pytest.mark.parametrize(
    ("links", "reason"),
    [
        ("0-0 1-2", None),
        ("", "alignment_empty"),
        ("2-0", "alignment_out_of_range"),
        ("0-0 0-3", "alignment_out_of_range"),
        ("0-0 -1-0", "alignment_invalid"),
        ("0:0", "alignment_invalid"),
    ],
)
def test_alignment_faults(links, reason):
    assert alignment_fault("a b", "x y z", links) == reason


@pytest.mark.slow
def test_aligned_pairs_link_translations_however_many_shards_there_are(tmp_path):
    project, aligned = Project(tmp_path, "translation"), []
    for shards in (1, 3):
        project.model("translation").update(modifiers={"Tags": 0.005}, shards=shards)
        project.build(f"{HOME}/original/aligned")
        aligned.append(rows(project.results / HOME / "data/original/aligned/pairs.tsv.zst"))
    assert aligned[0] == aligned[1]
    assert len(aligned[0]) == project.json(f"{HOME}/data/ledger.json")["kept"]
    # If this digest changes, raise the revision of the step that changed it.
    assert digest_value(aligned[0])[:16] == "10937a7a75f37c95"
    for_dog = [
        target.split()[other]
        for source, target, links in aligned[0]
        for one, other in (map(int, link.split("-")) for link in links.split())
        if source.split()[one] == "dog"
    ]
    assert for_dog.count("Hund") > 0.7 * len(for_dog) > 0
