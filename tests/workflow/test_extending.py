"""`extends`, anchors, shares, and what a config's mistakes are answered with."""

import re

import pytest

from corpusmill.core.errors import UserError, suggest
from corpusmill.corpora.settings import FORMATS, KINDS
from corpusmill.translation.settings import Translation
from corpusmill.workflow.config.loading import load_config, resolved_text

BASE = """\
x-pairs: &pairs {format: csv, languages: [en, de], columns: {en: a, de: b}}
corpora:
  a: {<<: *pairs, path: a.csv}
  b: {<<: *pairs, path: b.csv}
  parts: {from: a, split: {dev: 5, test: 1.0, train: rest}, sample: 1}
translation:
  general: {src: en, trg: de, train: {parts.train: 3, b: 1}, dev: parts.dev, learning_rate: 0.01, dim: 32}
  domain: {extends: general, train: [b], teachers: [{model: translation/general, finetune: true}]}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "c.yaml").write_text(text)
        return load_config([tmp_path / "c.yaml"])

    return load


def test_an_entry_has_the_keys_of_the_one_that_it_extends_but_for_its_own(load):
    config = load(BASE + "  wide: {extends: translation/general, dim: 64, seed: 4}")
    general, domain, wide = config.translation.values()
    assert (general.mixing, domain.mixing, domain.dim) == ({"shares": [0.75, 0.25]}, {}, 32)
    assert wide == general.model_copy(update={"dim": 64, "seed": 4})
    assert load(resolved_text(config)) == config
    assert load(resolved_text(config)).corpora["parts"].split["test"].is_integer()


KINDS_MIXED = """\
corpora:
  pairs: {format: parallel, path: {en: a.en, de: a.de}}
  held: {format: parallel, path: {en: b.en, de: b.de}}
  calls: {format: nemo, path: a.jsonl}
  heard: {format: nemo, path: b.jsonl}
translation:
  own: {src: en, trg: de, train: pairs, dev: held, dim: 32, learning_rate: 0.01, steps: 7}
  public: {extends: own, model: lab/t5, epochs: 2, warmup_steps: 1}
  student: {extends: public, teachers: translation/public, student: tiny}
speech:
  own: {train: calls, dev: heard, mels: 16, learning_rate: 0.01, steps: 7, normaliser: whisper}
experiments:
  e: {of: speech/own, variants: {jasper: {}, tuned: {model: lab/w2v}, plain: {model: lab/w2v, steps: 0}}}
"""


def test_of_another_kind_of_model_an_entry_takes_the_data_but_not_the_shape_or_the_rate(load):
    config = load(KINDS_MIXED)
    own, public, student = config.translation.values()
    tuned, plain = config.speech["e.tuned.seed-1"], config.speech["e.plain"]
    assert [(each.train, each.steps) for each in (public, tuned)] == [(["pairs"], 7), (["calls"], 7)]
    assert max(public.learning_rate, tuned.learning_rate) < 0.01
    assert (student.dev, student.warmup_steps) == ("held", own.warmup_steps)
    assert (plain.trains, plain.normaliser) == (False, "whisper")
    with pytest.raises(UserError, match=r"public\.dim: this key is for Marian's"):
        load(KINDS_MIXED.replace("epochs: 2", "dim: 32"))


def test_fine_tuning_an_entry_lowers_its_rate_once_unless_a_rate_is_given(load):
    more = """\
  same: {extends: domain, seed: 2}
  given: {extends: domain, learning_rate: 0.01}
  further: {extends: domain, teachers: [{model: translation/domain/teacher-0, finetune: true}]}
  folder: {extends: general, teachers: [{model: old/best, finetune: true}]}
"""
    schedules = {
        name: (each.learning_rate, each.warmup_steps) for name, each in load(BASE + more).translation.items()
    }
    tuned, whole = (
        dict.fromkeys(("domain", "same", "further"), (0.002, 50)),
        dict.fromkeys(("general", "folder"), (0.01, 150)),
    )
    assert schedules == tuned | whole | {"given": (0.01, 50)}


def test_all_unknown_keys_are_reported_at_once(load):
    text = BASE.replace("dim: 32", "dmi: 32, metric: bleu").replace("a.csv", "a.csv, colums: 1, pth: 2")
    with pytest.raises(UserError) as raised:
        load(text + "sed: 1\ntasks: {t: {task: QQP, model: m, test: a, strict_lambada: 1, epoch: 1}}")
    keys = {line.split(": ")[1].rpartition(".")[2] for line in str(raised.value).splitlines()}
    assert keys == {"dmi", "metric", "colums", "pth", "sed", "strict_lambada", "epoch"}


@pytest.mark.parametrize(
    ("wrong", "known", "answer"),
    [
        ("csv", KINDS, "Choose from"),
        ("parquet", KINDS, "Choose from"),
        ("arrow", FORMATS, "Choose from"),
        ("cvs", FORMATS, "Did you mean 'csv'?"),
        ("metric", Translation.model_fields, "Did you mean 'best_model_metric'?"),
        ("Learning-Rate", Translation.model_fields, "Did you mean 'learning_rate'?"),
        ("lr", Translation.model_fields, "Did you mean 'learning_rate'?"),
        ("epochs", Translation.model_fields, "Choose from"),
    ],
)
def test_only_a_likely_slip_gets_a_suggestion(wrong, known, answer):
    assert suggest(wrong, known).startswith(answer)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("extends: general", "extends: genral", "domain.extends: there is no entry 'genral'"),
        ("{src: en,", "{extends: domain, src: en,", "in a circle: general -> domain -> general"),
        ("model: translation/general", "model: translation/domain", "start from each other"),
        ("b: 1}", "b: 0}", "general.train: give each corpus a number above 0"),
        ("train: [b]", "train: [b, b]", "give shares, as in `train: {a: 3, b: 1}`"),
        ("b.csv", "b.csv, tag: two words", "b.tag: a tag is one word"),
        (" dev: parts.dev,", "", "add `parts: {from: [parts.train, b], split: {dev: 500, train: rest}}`"),
        (
            "translation:",
            "pretraining: {p: {train: b}}\ntranslation:",
            "p.dev: this key is required. To split",
        ),
        ("translation:", "speech: {p: {train: b}}\ntranslation:", "`parts: {from: [b], split"),
    ],
)
def test_a_mistake_is_named(load, old, new, message):
    assert old in BASE
    with pytest.raises(UserError, match=re.escape(message)):
        load(BASE.replace(old, new))


def test_another_model_does_not_take_the_revision_of_the_one_that_it_replaces(load):
    pinned = KINDS_MIXED.replace("epochs: 2", "model_revision: abc").replace(
        "speech:", "  other: {extends: public, model: lab/nllb}\n  same: {extends: public}\nspeech:"
    )
    entries = load(pinned).translation
    assert [entries[name].model_revision for name in ("other", "same")] == [None, "abc"]
