"""From a config's experiments to entries and steps. Nothing is run."""

from collections import Counter
from contextlib import chdir

import pytest
import yaml

from corpusmill.core.errors import UserError
from corpusmill.workflow.config.loading import check_config, resolved_text
from corpusmill.workflow.graph import Graph
from tests.project import TRAINERS, Project


@pytest.fixture
def project(tmp_path):
    with chdir(tmp_path):
        yield Project(tmp_path, *TRAINERS)


def configured(project, of="translation/m", **experiment):
    return check_config(project.config | {"experiments": {"e": {"of": of, **experiment}}}, "config")


def jobs(config):
    return Counter(step.kind for step in Graph(config).target("experiments"))


def entries(config):
    models = dict(config.models())
    return [models[run.entry] for run in config.experiments["e"].runs]


@pytest.mark.parametrize(
    ("family", "data", "trainer"),
    [
        ("translation", ["clean_pairs", "train_sentencepiece"], "train_marian"),
        ("speech", ["check_utterances"], "train_jasper"),
        ("pretraining", ["select_documents", "build_wordpiece_vocabulary"], "train_encoder"),
        ("tasks", ["select_examples"], "fine_tune"),
    ],
)
def test_two_conditions_with_three_seeds_prepare_twice_and_train_six_times(project, family, data, trainer):
    project.config["corpora"]["few"] = {"from": project.model(family)["train"], "sample": 20}
    found = jobs(
        configured(project, f"{family}/m", variants={"all": {}, "few": {"train": "few"}}, seeds=[1, 2, 3])
    )
    assert [found[kind] for kind in (*data, trainer)] == [*[2] * len(data), 6]


def test_variants_that_only_decode_otherwise_share_their_models(project):
    found = jobs(configured(project, variants={"greedy": {"beam_size": 1}, "beam": None}, seeds=[1, 2]))
    assert (found["train_marian"], found["translate"], found["write_evaluation_pairs"]) == (2, 8, 2)


def test_no_two_seeds_of_an_ensemble_share_a_teacher(project):
    project.model("translation")["teachers"] = 2
    assert jobs(configured(project, seeds=[1, 2, 3]))["train_marian"] == 6


def test_a_grid_crosses_its_keys_and_a_variant_may_pin_one(project):
    grid = {"learning_rate": ["1e-3", "0.01"], "modifiers.Typos": [0.1]}
    config = configured(
        project, variants={"free": {}, "pinned": {"learning_rate": 0.5}}, grid=grid, seeds=[7]
    )
    assert [(each.seed, each.learning_rate, each.modifiers) for each in entries(config)] == [
        (7, rate, {"Typos": 0.1}) for rate in (0.001, 0.01, 0.5)
    ]
    assert config.experiments["e"].runs[0].entry == "translation/e.free.learning_rate-1e-3.Typos-0.1.seed-7"


def test_another_entry_gets_the_seeds_and_the_grid_only_if_it_trains(project):
    project.config["translation"] |= {
        "wide": {"extends": "m", "dim": 32},
        "given": {"src": "en", "trg": "de", "test": "pairs-test", "teachers": "translation/m"},
    }
    variants = {"wide": "translation/wide", "given": "given"}
    config = configured(project, None, variants=variants, seeds=[1, 2], grid={"dropout": [0, 0.1]})
    assert Counter((run.variant, run.seed) for run in config.experiments["e"].runs) == {
        ("wide", 1): 2,
        ("wide", 2): 2,
        ("given", None): 1,
    }
    assert entries(config)[0].dim == 32


def test_a_change_to_a_corpus_reaches_the_model_through_those_derived_from_it(project):
    project.config["corpora"] |= {
        "few": {"from": "pairs", "sample": 100},
        "parts": {"from": ["few"], "split": {"a": 0.5, "b": "rest"}},
    }
    project.model("translation")["train"] = {"parts.a": 3, "pairs": 1}
    config = configured(project, grid={"corpora.few.sample": [50, 100]})
    changed, same = entries(config)
    assert same.shares == {"parts.a": 3, "pairs": 1}
    (sample,) = config.corpora[changed.train[0].removesuffix(".a")].from_
    assert (config.corpora[sample].sample, list(changed.shares.values())) == (50, [3, 1])


def test_the_resolved_config_gives_the_same_steps(project):
    variants = {
        "a b": {"student": "tiny", "steps": 40},
        "a_b": {"corpora": {"pairs": {"filters": {"max_words": 9}}}},
    }
    config = configured(project, variants=variants, seeds=[0, 1], grid={"dim": [16, 32]}, baseline="a_b")
    again = check_config(yaml.safe_load(resolved_text(config)), "resolved")
    assert Graph(again).steps == Graph(config).steps


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ({"of": "translation/n"}, "of: there is no entry 'translation/n'. Did you mean"),
        ({"of": "m"}, "of: say which: translation/m or speech/m"),
        ({"of": None}, "of: this key is required"),
        ({"seeds": 3}, "seeds: give the seeds themselves"),
        ({"seeds": [1, 1]}, "seeds: 1 is listed twice"),
        ({"variants": {"a": {}}, "baseline": "b"}, "baseline: there is no variant 'b'"),
        ({"variants": {"a": {"dims": 3}}, "seeds": [1, 2]}, "variants.a.dims: unknown key. Did you mean"),
        ({"variants": {"a": {"train": "no"}}}, "variants.a.train: there is no corpus 'no'"),
        ({"variants": {"a": {"seed": 2}}, "seeds": [1]}, "variants.a.seed: the experiment's `seeds`"),
        ({"variants": {"a": "speech/m"}}, "variants.a: speech/m is of another family"),
        ({"variants": {"a": [1]}}, "variants.a: give the keys that it changes"),
        ({"variants": {"a\nb": {}}}, "variants.a\nb: 'a\\nb' cannot name a row"),
        ({"variants": {"a": {"dim.x": 1}}}, "variants.a.dim.x: `dim` has no keys under it"),
        ({"variants": {"a": {"corpora.pair.x": 1}}}, "variants.a.corpora.pair.x: name a corpus"),
        ({"variants": {"a": {"corpora.pairs.x": 1}}}, "variants.a.corpora.pairs.x: unknown key"),
        (
            {"variants": {"a": {"corpora.nli.encoding": "cp1252"}}},
            "variants.a.corpora.nli: the entry does not use",
        ),
        (
            {"grid": {"corpora.pairs-dev.encoding": ["cp1252"]}},
            "grid.corpora: this changes a corpus under `dev`",
        ),
        ({"grid": {"learning_rat": [1, 2]}, "seeds": [1, 2]}, "grid.learning_rat: unknown key"),
        ({"grid": {"dim": [16, 16]}}, "grid.dim: 16 is listed twice"),
        ({"grid": {"seed": [1, 2]}}, "grid.seed: the best seed is only the luckiest"),
        ({"grid": {"test": ["pairs-test", "pairs-dev"]}}, "grid.test: it changes what a dev score measures"),
        ({"of": "pretraining/m", "grid": {"vocab_size": [90, 99]}}, "grid.vocab_size: it changes what"),
        ({"of": "given", "grid": {"beam_size": [1, 4]}}, "grid.beam_size: a grid is chosen on dev, never"),
        ({"grid": {key: list(range(1, 200)) for key in ("steps", "dim")}}, "grid: this comes to 39,601 runs"),
    ],
)
def test_a_fault_is_told_once_by_the_key_that_the_user_wrote(project, experiment, message):
    project.config["translation"]["given"] = {"src": "en", "trg": "de", "test": "pairs-test", "teachers": "x"}
    with pytest.raises(UserError) as refused:
        configured(project, **experiment)
    assert str(refused.value).startswith(f"config: experiments.e.{message}")
    assert str(refused.value).count("config: ") == 1
