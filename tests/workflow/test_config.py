import re

import pytest

from corpusmill.core.errors import UserError
from corpusmill.workflow.config.loading import load_config, resolved_text
from corpusmill.workflow.config.model import Config
from tests.project import CHECKOUT

BASE = """\
seed: 7
corpora:
  news: {format: parallel, path: {en: a.en, no: a.no}}
  2024: {format: parallel, path: {no: b.no, en: b.en}}
  nli: {format: mnli, path: train.tsv}
  nli-dev: {format: mnli, path: [dev.tsv]}
speech:
translation:
  en-no: {src: en, trg: no, train: news, dev: 2024, learning_rate: 1e-4}
tasks:
  one: {task: mnli, model: org/hub, train: nli, dev: [nli-dev], seed: 3}
  two: {task: MNLI, model: tasks/one, train: nli, dev: nli-dev, steps: 5}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, overrides=None, encoding="utf-8"):
        (tmp_path / "c.yaml").write_text(text, encoding=encoding)
        return load_config([tmp_path / "c.yaml"], overrides)

    return load


def test_values_are_taken_as_meant(load):
    config = load(BASE)
    model = config.translation["en-no"]
    assert (model.trg, model.train, model.dev, model.learning_rate) == ("no", ["news"], "2024", 0.0001)
    assert (config.tasks["one"].task, config.tasks["one"].dev, config.speech) == ("MNLI", ["nli-dev"], {})


def test_tags_and_merged_aliases_are_taken_as_meant(load):
    text = BASE.replace("seed: 7", "seed: !!int 7").replace("  nli: {format", "  nli: &nli {format")
    assert load(text.replace("nli-dev: {format: mnli,", "nli-dev: {<<: *nli,")) == load(BASE)


def test_seed_and_preset_fill_in_only_what_is_not_given(load):
    config = load(BASE, {"translation": {"en-no": {"preset": "full", "heads": "8"}}})
    model = config.translation["en-no"]
    assert (model.seed, config.tasks["one"].seed) == (7, 3)
    assert (model.dim, model.heads, model.learning_rate) == (1024, 8, 0.0001)


def test_steps_alone_lifts_the_presets_epochs(load):
    assert [task.epochs for task in load(BASE).tasks.values()] == [1, None]


def test_a_file_saved_on_windows_is_the_same_config(load):
    assert load(BASE.replace("\n", "\r\n"), encoding="utf-16") == load(BASE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed: 7", "sed: 7", "sed: unknown key. Did you mean 'seed'?"),
        ("learning_rate", "lerning_rate", "translation.en-no.lerning_rate: unknown key. Did you mean 'learning_rate'?"),
        ("seed: 3}", "seed: 3, seed: 4}", "c.yaml:11: tasks.one.seed is given twice"),
        ("train: news", "train: new", "translation.en-no.train: there is no corpus 'new' under `corpora`. Did you mean 'news'?"),
        ("train: news", "train: nli", "translation.en-no.train: 'nli' is a `mnli` corpus of MNLI examples. This needs one in `parallel`"),
        ("train: news", "train: [news, news]", "'news' is listed twice"),
        ("train: news", "train: news, test: news", "translation.en-no.test: 'news' is also in `train`"),
        ("trg: no", "trg: de", "'news' is in en and no. This needs en and de."),
        ("src: en, ", "", "translation.en-no.src: this key is required"),
        ("org/hub", "tasks/two", "these models start from each other"),
        ("org/hub", "translation/en-no", "a task starts from pretraining/NAME or tasks/NAME"),
        ("format: mnli, path: train", "format: mlni, path: train", "corpora.nli.format: this release has no format 'mlni'. Did you mean 'mnli'?"),
        ("{en: a.en, no: a.no}", "a.tsv", "corpora.news.path: `parallel` needs two languages"),
        ("path: train.tsv", "path: train.tsv, encoding: klingon", "'klingon' is not an encoding"),
        ("steps: 5", "steps: true", "tasks.two.steps: Input should be a valid integer"),
        ("steps: 5", "epochs: null", "tasks.two.steps: training needs an end"),
        ("steps: 5", "preset: laptp", "tasks.two.preset: there is no preset 'laptp'. Did you mean 'laptop'?"),
        ("steps: 5", "nodes: 2", "tasks.two.nodes: it must divide `workers`"),
        ("1e-4", "1e-4, heads: 5", "translation.en-no.heads: 5 heads do not divide `dim`"),
        ("  one:", "  ../one:", "'../one' cannot name a folder"),
        ("  nli-dev:", "\tnli-dev:", "Use plain spaces"),
        ("path: train.tsv", "path: *.tsv", "Put a path that begins with * or holds a backslash in single quotes"),
        ("path: train.tsv", r'path: "C:\Users\a.tsv"', "Put a path that begins with * or holds a backslash in single quotes"),
        ("path: train.tsv", r'path: "\U00110000"', "c.yaml:5: this is not valid YAML: this escape names no character"),
        ("path: train.tsv", r'path: "data\0.tsv"', "c.yaml:5: an escape here gives no usable character"),
        ("path: train.tsv", r'path: "\ud800"', "c.yaml:5: an escape here gives no usable character"),
        ("path: train.tsv", "path: \x1b[0m", "c.yaml:5: this is not valid YAML: it holds the character U+001B"),
        ("path: [dev.tsv]", "path: [{a: b, a: c}]", "c.yaml:6: corpora.nli-dev.path.0.a is given twice"),
        ("  one:", "  [one]:", "c.yaml:11: a key must be a name"),
        ("  one:", "  null:", "c.yaml:11: a key must be a name"),
        ("seed: 7", "seed: !!int seven", "seed: Input should be a valid integer"),
        ("seed: 7", "seed: !!python/name:os.getpid ''", "c.yaml:1: this is not valid YAML: could not determine a constructor"),
    ],
)  # fmt: skip
def test_a_mistake_is_refused_with_its_key_and_its_fix(load, old, new, message):
    assert old in BASE
    with pytest.raises(UserError, match=re.escape(message)):
        load(BASE.replace(old, new))


@pytest.mark.parametrize(
    "file", [CHECKOUT / "config.yaml", *CHECKOUT.glob("recipes/*.yaml")], ids=lambda file: file.name
)
@pytest.mark.parametrize("preset", ["laptop", "full"])
def test_shipped_configs_load_in_each_preset_and_resolve_to_themselves(load, file, preset):
    config = load(re.sub("preset: (laptop|full)", f"preset: {preset}", file.read_text()))
    assert {model.preset for _, model in config.models()} == {preset}
    assert load(resolved_text(config)) == config


def test_the_schema_is_closed_and_requires_only_what_no_preset_gives():
    translation = Config.model_json_schema()["$defs"]["Translation"]
    assert translation["additionalProperties"] is False
    assert {"src", "trg"} <= set(translation["required"]) <= {"src", "trg", "train", "dev"}


def test_a_seed_reaches_the_models_however_it_is_spelt(load):
    assert load(BASE.replace("seed: 7", "seed: 1_234")).translation["en-no"].seed == 1234


def test_a_chain_of_tasks_is_held_to_its_first_models_positions(load):
    text = BASE.replace("org/hub", "pretraining/p, seq_length: 32").replace(
        "speech:",
        "  a: {format: text, path: a}\n  b: {format: text, path: b}\n"
        "pretraining: {p: {train: a, dev: b, max_seq_length: 32, max_position_embeddings: 32}}",
    )
    with pytest.raises(UserError, match=r"tasks\.two\.seq_length: pretraining/p has only 32 positions"):
        load(text)
