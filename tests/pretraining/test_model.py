"""The three models and their updates, set against PyTorch transformers and torch.optim."""

import math

import numpy as np
import pytest

from corpusmill.core.scoring.scores import estimate
from corpusmill.pretraining.evaluate.scoring import measure
from corpusmill.pretraining.model.shapes import Shape
from corpusmill.pretraining.settings import MODEL_TYPES, Pretraining

each_type = pytest.mark.parametrize("model_type", MODEL_TYPES)


@each_type
def test_transformers_loads_the_export_whole_and_gives_its_logits(probed, model_type):
    seen = probed[1][model_type]
    assert seen["faults"] == []
    assert seen["logits"][0] < 1e-4
    assert seen["encoded"]["input_ids"] == [2, 0, 6, 7, 1, 3, 0, 6, 7, 1, 3]
    assert seen["encoded"]["token_type_ids"] == [0] * 6 + [1] * 5


@each_type
def test_accumulated_updates_are_pytorchs_on_the_whole_batch(probed, model_type):
    """ALBERT's are LAMB's. Each weight moves by about 0.01."""
    seen = probed[1][model_type]
    assert seen["norm"] > 1  # So clipping took part.
    for theirs, words, decisions in seen["losses"]:
        assert words + decisions * (50 if model_type == "electra" else 1) == pytest.approx(theirs, rel=1e-5)
    assert seen["weights"] < 1e-5


def test_electra_chooses_15_percent_of_the_words_and_hides_85_percent_of_those(probed):
    masks = np.load(probed[0] / "masks.npz")
    real, ids = masks["masked_lm_weights"] > 0, masks["input_ids"]
    assert real.sum(1).tolist() == np.round(0.15 * (masks["attention_mask"].sum(1) - 2)).tolist()
    assert masks["masked_lm_ids"][real].min() >= 6  # No special piece, and no padding.
    shown = np.take_along_axis(masks["masked_ids"], masks["masked_lm_positions"], 1)[real]
    assert np.mean(shown == 4) == pytest.approx(0.85, abs=0.02)
    assert np.sum(masks["masked_ids"] != ids) == np.sum(shown == 4)


def test_electras_replacements_follow_the_generators_chances(probed):
    assert probed[1]["draws"] == [0, 700, 0, 200, 100, 0]
    step = np.load(probed[0] / "electra/0.npz")
    replaced = step["decided_on"] != step["input_ids"]
    chosen = np.take_along_axis(replaced, step["masked_lm_positions"], 1)[step["masked_lm_weights"] > 0]
    assert 0 < replaced.sum() == chosen.sum()


@pytest.mark.parametrize(("option", "most"), [("xla", 1e-4), ("float16", 0.02), ("bfloat16", 0.2)])
def test_an_option_changes_an_update_only_by_its_rounding(probed, option, most):
    assert 0 < probed[1][option]["error"] < most
    # float16's first scales overflow, and those updates must leave the weights as they were.
    assert (probed[1][option]["skipped"] > 0) == (option == "float16")


@pytest.mark.parametrize(
    ("model_type", "preset", "millions"),
    [
        ("bert", "small", 29),
        ("bert", "base", 110),
        ("bert", "full", 110),
        ("bert", "large", 336),
        ("albert", "small", 7),
        ("albert", "base", 12),
        ("albert", "large", 18),
        ("electra", "small", 14),
        ("electra", "base", 109),
        ("electra", "large", 335),
    ],
)
def test_a_preset_has_its_number_of_parameters(model_type, preset, millions):
    given = {"model_type": model_type, "preset": preset, "train": "a", "dev": "b", "seed": 1}
    settings = Pretraining.model_validate(given)
    widths = {"embedding_size": settings.hidden_size} | settings.given_shape()
    sizes = Shape(model_type, settings.vocab_size, **widths).sizes()
    assert round(sum(map(math.prod, sizes.values())) / 1e6) == millions


def scores(model_type, *rows):
    names = ("targets", "guesses", "losses", "decisions", "positives", "right", "decision_loss")
    measured = measure([dict(zip(names, row, strict=True)) for row in rows], [0, 2], model_type)
    return {(each.model, each.metric): estimate(each)[0] for each in measured}


def test_the_unigram_baseline_is_scored_on_the_same_words():
    found = scores(
        "bert", ([0, 1], [0, 0], [1, 2], 1, 0, 1, 0), ([1], [1], [6], 1, 0, 0, 0), ([], [], [], 1, 1, 0, 0)
    )
    assert found["bert", "loss"] == pytest.approx(3)
    assert found["bert", "perplexity"] == pytest.approx(math.exp(3))
    assert found["baseline-unigram", "loss"] == pytest.approx(-(math.log(1 / 4) + 2 * math.log(3 / 4)) / 3)
    assert found["bert", "accuracy"] == found["baseline-unigram", "accuracy"] == pytest.approx(200 / 3)
    assert found["bert", "next_sentence_accuracy"] == pytest.approx(100 / 3)
    assert found["baseline-majority", "next_sentence_accuracy"] == pytest.approx(200 / 3)


def test_electras_baseline_is_the_best_constant_answer():
    found = scores("electra", ([0], [0], [1], 6, 1, 6, 1.5), ([1], [0], [3], 4, 1, 3, 0.5))
    assert found["electra", "loss"] == pytest.approx(0.2)
    assert found["baseline-original", "loss"] == pytest.approx(-0.2 * math.log(0.2) - 0.8 * math.log(0.8))
    assert (found["electra", "accuracy"], found["baseline-original", "accuracy"]) == (90, 80)
    assert found["electra", "generator_loss"] == 2
