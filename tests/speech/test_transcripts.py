from string import ascii_lowercase, ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.speech.data.transcripts import BLANK, Labels, normalise

LOWER, UPPER = (Labels.given([" ", *letters, "'"]) for letters in (ascii_lowercase, ascii_uppercase))


@pytest.mark.parametrize(
    ("labels", "text", "expected"),
    [
        (None, "It’s  ONE-two!", "it's one two"),
        (None, "Cafe\u0301 4 & 5%", "café 4 & 5%"),
        (None, "[noise] a <unk> hy\xadphen (b) [c d]", "a hyphen b c d"),
        (None, "...", ""),
        (LOWER, "It’s a CAFÉ, Straße ﬁ 42 ø", "it's a cafe strasse fi 42 ø"),
        (UPPER, "It’s a café, Straße", "IT'S A CAFE STRASSE"),
        (Labels.given(list("aAbé. ")), "A É.b!", "A É.b"),
        (Labels.given(list("its ")), "It's", "its"),
        (Labels.given(list("你好")), "你，好。", "你好"),
    ],
)
def test_the_recipe(labels, text, expected):
    assert normalise(text, labels) == expected


@given(st.text("aÉé\u0301ß’ -<>[]1ﬁ"), st.sampled_from([None, LOWER, UPPER]))
def test_the_recipe_leaves_single_spaces_and_no_capital_beside_small_letters(text, labels):
    result = normalise(text, labels)
    assert result == " ".join(result.split())
    assert result == (result.upper() if labels is UPPER else result.lower())


@pytest.mark.parametrize(
    ("names", "symbols"),
    [
        (["_", "a", " "], (BLANK, "a", " ")),
        (["a", " ", "_"], ("a", " ", BLANK)),
        (["a", " "], ("a", " ", BLANK)),
        (["<BLANK>", "_", "<space>"], (BLANK, "_", " ")),
        (["a", "", "e\u0301"], ("a", BLANK, "é")),
    ],
)
def test_the_blank_may_be_first_last_or_absent(tmp_path, names, symbols):
    Labels.given(names).write(tmp_path / "labels.json")
    labels = Labels.read(tmp_path / "labels.json")
    assert (labels.symbols, labels.blank) == (symbols, symbols.index(BLANK))


def test_a_blank_parts_equal_labels():
    labels = Labels.given(["_", "a", " "])
    assert labels.encode("a a") == [1, 2, 1]
    assert labels.collapse([1, 1, 0, 1, 2, 2, 0, 2, 1, 2]) == "aa a"


def test_letters_whose_case_python_changes_into_two():
    assert normalise("İzmir") == "izmir"
    assert normalise("die Straße", Labels.given(list(" ADEIRSTß"))) == "DIE STRAßE"
    assert normalise("die Straße", Labels.given(list(" ADEIRST"))) == "DIE STRASSE"
