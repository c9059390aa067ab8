"""What a classifier reads of an example."""

from corpusmill.corpora.text.labels import MNLI_LABELS, QQP_LABELS, RACE_LABELS, clean
from corpusmill.tasks.rows import Example

LABELS: dict[str, tuple[str | int, ...]] = {"MNLI": MNLI_LABELS, "QQP": QQP_LABELS, "RACE": RACE_LABELS}


def texts(example: Example) -> list[str]:
    if "options" in example:
        return [example["article"], example["question"], *example["options"]]
    return [example["text_a"], example["text_b"]]


def statements(example: Example) -> list[str]:
    """A RACE question with each option in its blanks, or else after it."""
    question = example["question"]
    return [
        clean(question.replace("_", option) if "_" in question else f"{question} {option}")
        for option in example["options"]
    ]
