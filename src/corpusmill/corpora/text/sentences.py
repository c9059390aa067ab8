"""Splitting a document into sentences."""

import re

# Those of Chinese, Japanese, Indic scripts, Arabic and Urdu, which end no abbreviation.
SURE_STOPS = "\u3002\uff01\uff1f\u0964\u0965\u061f\u06d4"
# German closes a quotation with the marks that English and French open one with.
CLOSING, OPENING = "\"'\u201d\u2019\u201c\xbb\xab)\\]", "\"'\u201c\u201e\xab\xbb\xbf\xa1(\\["
# One set of characters comes first, since `re` then skips to the next of them much faster.
SENTENCE_END = re.compile(
    rf"[.!?{SURE_STOPS}]"
    rf"(?:(?<![.!?])[{SURE_STOPS}\u201d\u2019\u300d\u300f\uff09]*|[{CLOSING}]* (?=[{OPENING}]? ?(\w)))"
)


def sentences(text: str) -> list[str]:
    """Cut at line ends, and at a stop that a capital follows. A wrong cut only moves a segment's edge."""

    def cut(end: re.Match[str]) -> str:
        return end[0] + "\n" if end[1] is None or not (end[1].islower() or end[1].isdigit()) else end[0]

    return [sentence for line in SENTENCE_END.sub(cut, text).split("\n") if (sentence := line.strip())]
