"""Megatron-LM's conventions for labelled corpora, so that scores compare with its published ones."""

import re

MNLI_LABELS = ("contradiction", "entailment", "neutral")
QQP_LABELS = (0, 1)
RACE_LABELS = ("A", "B", "C", "D")
WHITESPACE = re.compile(r"\s+")


def clean(text: str) -> str:
    text = WHITESPACE.sub(" ", text)
    for _ in range(3):
        text = text.replace(" . ", ". ")
    return text
