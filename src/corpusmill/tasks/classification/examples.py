"""What a classifier reads of an example."""

from functools import cache
from typing import Any
from unicodedata import normalize

from corpusmill.core.pretrained.rows import Example
from corpusmill.corpora.text.labels import CLASSIFY, MNLI_LABELS, QQP_LABELS, RACE_LABELS, clean

LABELS: dict[str, tuple[str | int, ...]] = {"MNLI": MNLI_LABELS, "QQP": QQP_LABELS, "RACE": RACE_LABELS}
# The name of each label in a model's config.json.
NAMES = {"MNLI": MNLI_LABELS, "QQP": ("not_duplicate", "duplicate")}


def texts(example: Example) -> list[str]:
    if "text_a" in example:
        second = example.get("text_b")
        return [example["text_a"], *([] if second is None else [second])]
    return [example["article"], example["question"], *example["options"]]


def label_of(written: Any, task: str) -> Any:
    """As a table may have it: in another case, as text or by its name. Any other is left as it is."""
    if task == CLASSIFY:
        return _as_text(written)
    return _spellings(task).get(str(written).strip().lower().removesuffix(".0"), written)


def _as_text(written: Any) -> str:
    """The same label may be a number in one file and text in another, and config.json holds only text."""
    if isinstance(written, bool):
        return str(written).lower()
    if isinstance(written, float) and written.is_integer():
        return str(int(written))
    return normalize("NFC", str(written).strip())


@cache
def _spellings(task: str) -> dict[str, str | int]:
    return {
        str(name).lower(): label
        for names in (LABELS[task], NAMES.get(task, ()))
        for name, label in zip(names, LABELS[task], strict=False)
    }


def statements(example: Example) -> list[str]:
    """A RACE question with each option in its blanks, or else after it."""
    question = example["question"]
    return [
        clean(question.replace("_", option) if "_" in question else f"{question} {option}")
        for option in example["options"]
    ]
