"""Which label each output of a model stands for. Its config.json keeps that, so the labels travel with it."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.rows import Example
from corpusmill.tasks.classification.examples import LABELS, NAMES, texts
from corpusmill.tasks.classification.wording import SHAPES, shown, some

TEXTS = "texts_per_example"
"""Our own key in config.json."""
SINGLE_LABEL = "single_label_classification"


class Wanted(NamedTuple):
    """What the examples of `task: classify` ask of a model."""

    labels: frozenset[str] = frozenset()
    texts: frozenset[int] = frozenset()
    """How many an example has."""

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "Wanted":
        found = {(example["label"], len(texts(example))) for example in examples}
        return cls(frozenset(label for label, _ in found) - {None}, frozenset(count for _, count in found))


def published_labels(config: Any, task: str, folder: Path, trained: bool) -> tuple[Any, ...]:
    """Of MNLI or QQP. A model that already has this task's head keeps its own order."""
    names, own = list(NAMES[task]), [name.lower() for name in _names(config)]
    if sorted(own) == sorted(names):
        names = own
    elif trained and not _is_unnamed(own) and len(own) == len(names):
        raise UserError(
            f"{folder} tells {', '.join(own)} apart, and {task}'s labels are {', '.join(names)}. "
            "Fine-tune it, or if they mean the same, rename them under id2label in its config.json."
        )
    _name(config, names)
    if hasattr(config, TEXTS):
        setattr(config, TEXTS, 2)
    return tuple(LABELS[task][NAMES[task].index(name)] for name in names)


def labels_to_learn(config: Any, wanted: Wanted) -> tuple[tuple[str, ...], bool]:
    """With whether the model's last layer would load, though it was trained for other labels."""
    own = _spelt_as(_names(config), wanted.labels)
    is_same_size = len(_names(config)) == len(wanted.labels)
    has_head = any("Classification" in name for name in config.architectures or ())
    _name(config, names := own if own and is_same_size else sorted(wanted.labels, key=_in_order))
    config.problem_type = SINGLE_LABEL  # transformers' pipeline goes by it.
    setattr(config, TEXTS, max(wanted.texts))
    return tuple(names), has_head and is_same_size and not own


def learnt_labels(config: Any, wanted: Wanted, folder: Path) -> tuple[str, ...]:
    """The labels of a trained model, as the examples spell them."""
    names = _names(config)
    if len(names) < 2 or config.problem_type not in (None, SINGLE_LABEL):
        raise UserError(f"{folder} does not choose one of several labels. Fine-tune it, or name another.")
    if (learnt := getattr(config, TEXTS, None)) and (others := wanted.texts - {learnt}):
        raise UserError(
            f"{folder} learnt from examples of {SHAPES[learnt]}, and these have {SHAPES[min(others)]}. "
            "Check `text_b` in the corpus's `columns`."
        )
    if not (own := _spelt_as(names, wanted.labels)):
        raise UserError(
            f"{folder} lacks the labels {some(map(shown, sorted(wanted.labels - {*names})))}: it has "
            f"{some(map(shown, names))}. Fine-tune it, or map the corpus's labels with `apply`."
        )
    return tuple(own)


def _spelt_as(names: list[str], labels: Collection[str]) -> list[str] | None:
    """A head's names in a spelling that has all these labels: POSITIVE may be positive, and LABEL_1 be 1."""
    spellings = [names, *([*map(case, names)] for case in (str.lower, str.upper, str.capitalize))]
    if _is_unnamed(names):
        spellings.append([name.lower().removeprefix("label_") for name in names])
    fitting = (each for each in spellings if len({*each}) == len(names) and {*labels} <= {*each})
    return next(fitting, None)


def _in_order(label: str) -> tuple[bool, int, str]:
    """Numbers first and by their value, so that of labels 0 to 11 each is its own output's index."""
    return not label.isdecimal(), len(label) if label.isdecimal() else 0, label


def _is_unnamed(names: list[str]) -> bool:
    return all(name.lower().removeprefix("label_").isdigit() for name in names)


def _names(config: Any) -> list[str]:
    return [str(config.id2label[index]) for index in sorted(config.id2label)]


def _name(config: Any, names: list[str]) -> None:
    config.id2label = dict(enumerate(names))
    config.label2id = {name: index for index, name in enumerate(names)}
