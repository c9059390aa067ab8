"""What the filters know of each language."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pycld2

from corpusmill.corpora.columns import Column, Counts
from corpusmill.corpora.filters.language_codes import base_language, normal_tag

# Where spaces do not mark words, about this many characters say what one English word does.
CHARACTERS_PER_WORD = {"zh": 2, "ja": 2.5, "ko": 2.5, "th": 5, "lo": 5, "km": 5, "my": 5}
TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")

# Where CLD2 keeps an older or a wider code.
CLD2_CODES = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl"}
NAMES: dict[str, str] = {name.lower(): code for name, code in pycld2.LANGUAGES if len(code) == 2}
NAMES |= {"hebrew": "he", "javanese": "jv", "lao": "lo"}
CODES = {*NAMES.values(), *CLD2_CODES}
# Too alike to tell apart from one sentence.
NEIGHBOURS = ({"bs", "hr", "sr"}, {"id", "ms"}, {"da", "nn", "no"})
# CLD2 refuses text with control characters or noncharacters, and only letters matter to it.
NO_LETTERS = re.compile("[\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U00010000-\U0010ffff]")


def matching_tags(code: str, tags: Sequence[str]) -> list[int]:
    """Which of `tags` are `code`; failing any, which say more or less, as en-US and en do of each other."""
    code, normal = normal_tag(code), list(map(normal_tag, tags))
    return [place for place, tag in enumerate(normal) if tag == code] or [
        place
        for place, tag in enumerate(normal)
        if TAG.fullmatch(tag) and (tag.startswith(f"{code}-") or code.startswith(f"{tag}-"))
    ]


def as_code(heading: str) -> str | None:
    """If it is a language's English name, or its two-letter code with any region."""
    tag = normal_tag(heading)
    return NAMES.get(tag) or (tag if TAG.fullmatch(tag) and base_language(tag) in CODES else None)


def lengths(column: Column, language: str) -> Counts:
    """In words, or in their worth of characters."""
    if per_word := CHARACTERS_PER_WORD.get(base_language(language)):
        counts: Counts = np.ceil(column.characters / per_word).astype(np.int64)
        return counts
    return column.words


@cache
def identifier_code(language: str) -> str | None:
    """CLD2's code for the language; None if it cannot recognise it."""
    code = CLD2_CODES.get(base := base_language(language), base)
    detected = set(pycld2.DETECTED_LANGUAGES)
    return code if any(known == code and name in detected for name, known in pycld2.LANGUAGES) else None


def is_foreign(line: bytes, code: str) -> bool:
    """Whether CLD2, told to expect the language with this code, is sure of another and finds none of it."""
    try:
        is_sure, _, found = pycld2.detect(line, isPlainText=True, hintLanguage=code)
    except pycld2.error:
        letters = NO_LETTERS.sub(" ", line.decode())
        is_sure, _, found = pycld2.detect(letters, isPlainText=True, hintLanguage=code)
    if not is_sure or found[0][1] == code:
        return False
    alike = next((group for group in NEIGHBOURS if code in group), {code})
    return not any(base_language(other) in alike for _, other, _, _ in found)
