"""Tiny models of the real classes in both engines, with transformers alone as the oracle."""

import re

import pytest

from tests.translation.public_models import WORDINGS

CONVERTIBLE = ["opus", "m2m", "nllb", "t5"]


@pytest.fixture
def seen(public_models):
    return public_models[1]


def assert_same_scores(ours, theirs):
    assert ours["scores"] == [pytest.approx(row, abs=2e-3) for row in theirs["scores"]]


@pytest.mark.parametrize("name", [*CONVERTIBLE, "long-t5"])
def test_translations_and_scores_are_those_of_transformers(seen, name):
    ours, oracle = seen[name]["transformers"], seen[name]["oracle"]
    assert (ours["greedy"], ours["beam"]) == (oracle["greedy"], oracle["beam"])
    assert len({*oracle["greedy"]}) == 2
    assert_same_scores(ours, oracle)


@pytest.mark.parametrize("name", CONVERTIBLE)
def test_ctranslate2_gives_the_same(seen, name):
    assert seen[name]["refusal"] is None
    ours, oracle = seen[name]["ctranslate2"], seen[name]["oracle"]
    # At the limit, transformers makes OPUS-MT write its end mark in place of a last token.
    for mine, theirs in zip(ours["greedy"], oracle["greedy"], strict=True):
        assert mine.startswith(theirs) if name == "opus" else mine == theirs
    assert_same_scores(ours, oracle)


def test_a_model_that_does_not_convert_or_converts_wrongly_is_left_to_transformers(seen, public_models):
    assert "No conversion is registered" in seen["long-t5"]["refusal"]
    assert seen["drifted"] == "the converted model gives other probabilities"
    assert [file.name for file in (public_models[0] / "converted-opus").iterdir()] == ["unconverted.txt"]


def test_a_long_source_goes_through_whole_in_parts_and_that_is_told(seen):
    long = seen["long"]
    assert "".join(long["parts"]).replace(" ", "") == long["text"].replace(" ", "")
    assert max(long["lengths"]) <= 96 < sum(long["lengths"])
    assert long["parts"][0].endswith(".")
    assert long["joined"][0] == long["joined"][1]
    assert (long["counts"]["split"], long["counts"]["cut"]) == (1, 1)
    assert (
        "Warning: 1 source did not fit the model's 96 tokens, and went through it in parts." in long["said"]
    )


@pytest.mark.parametrize("number", range(len(WORDINGS)))
def test_codes_and_prompts_are_worked_out_only_where_that_is_unambiguous(seen, number):
    assert re.search(WORDINGS[number][3], seen["worded"][number])
