"""Splitting a document into sentences."""

import re

# One set of characters comes first, since `re` then skips to the next of them much faster.
SENTENCE_END = re.compile(
    r"""[.!?\u3002\uff01\uff1f](?:(?<![.!?])|["'\u201d\u2019)\]]* (?=["'\u201c(\[]? ?(\w)))"""
)


def sentences(text: str) -> list[str]:
    """Cut at line ends, and at a stop that a capital follows. A wrong cut only moves a segment's edge."""

    def cut(end: re.Match[str]) -> str:
        return end[0] + "\n" if end[1] is None or not (end[1].islower() or end[1].isdigit()) else end[0]

    return [sentence for line in SENTENCE_END.sub(cut, text).split("\n") if (sentence := line.strip())]
