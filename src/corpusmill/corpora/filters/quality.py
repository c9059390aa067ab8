"""Gopher's and C4's rules for the quality of a document. quality.yaml has their limits."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from corpusmill.core.io.own_yaml import read_yaml
from corpusmill.corpora.filters import repetition
from corpusmill.corpora.filters.language_codes import base_language
from corpusmill.corpora.filters.languages import detect
from corpusmill.corpora.filters.limits import Limit, Measured
from corpusmill.corpora.filters.words import DIGIT, UNSPACED, Words

RULES = read_yaml(Path(__file__).with_suffix(".yaml"))
LIMITS = {reason: Limit(reason, **limit) for reason, limit in RULES["limits"].items()}
ELLIPSES = ("...", "\u2026")
LONGEST_WORD = 1000
LETTERS_PER_WORD = 5
WORDS_IN_A_LINE = 5
SAMPLES, SAMPLE_CHARACTERS, ENGLISH_PERCENT = 10, 200, 90

# WikiText writes 1,000 as `1 @,@ 000`.
JOINED = re.compile(r" @([-,.])@ ")
# Amharic is often typed with two word spaces or colons for its full stop, and Armenian with one colon.
SENTENCE_END = regex.compile(
    r"[\p{Sentence_Terminal}\u1361:](?:(?<=[.!?])(?<!\.\.)[\p{Pe}\p{Pf}\p{Pi}\"']*(?!\S)"
    r"|(?<=[^.!?\u1361:]|\u1361\u1361|\p{Ethiopic} ?::|\p{Armenian}:))"
)
WRAPPED = regex.compile(r"\n(?=\p{Ll})")
# A pattern that opens with its letters is found many times as fast as one that opens with `\b`.
STOP_WORDS = [re.compile(rf"{word}\b(?<!\w{word})") for word in RULES["stop_words"]]

Named = Iterator[tuple[str, float]]


def measures(text: str, language: str | None) -> Iterator[Measured]:
    """Of the rules that apply. Those that name a fault come before those that it would also break."""
    return ((LIMITS[reason], value) for reason, value in _measures(JOINED.sub(r"\1", text), language))


def _measures(text: str, language: str | None) -> Named:
    lowered = text.lower()
    yield "lorem_ipsum", lowered.count("lorem ipsum")
    yield "curly_brackets", text.count("{")
    is_english = base_language(language) == "en" if language else _looks_english(text)
    lines = [line for line in map(str.strip, lowered.split("\n")) if line]
    yield "policy_notice", _share(lines, lambda line: _is_policy(line, is_english))
    yield "javascript_notice", _share(lines, lambda line: "javascript" in line)
    words = Words(text, split_at_punctuation=False)
    count = words.counts.item()
    yield "word_count", count if is_english else _worth_in_english(count, words.latin_letters.item())
    if words.letters:
        yield from repetition.of_lines(lines)
        yield from _of_symbols(lowered, lines, count)
        yield from _of_words(words)
        yield from _of_english(lowered, words.letters / count) if is_english else ()
        yield from _of_sentences(text, words)
        yield from repetition.of_ngrams(words)
        yield "short_lines", _share_in_short_lines(text, is_english)


def _looks_english(text: str) -> bool:
    """By a sample from all through it."""
    step = SAMPLE_CHARACTERS * (len(text) // (SAMPLE_CHARACTERS * SAMPLES) + 1)
    sample = "".join(text[start : start + SAMPLE_CHARACTERS] for start in range(0, len(text), step))
    is_sure, ((_, code, percent, _), *_) = detect(sample.encode(errors="replace"))
    return bool(is_sure and code == "en" and percent >= ENGLISH_PERCENT)


def _share(lines: Sequence[str], counts: Callable[[str], bool]) -> float:
    return sum(map(len, filter(counts, lines))) / max(sum(map(len, lines)), 1)


def _is_policy(line: str, is_english: bool) -> bool:
    """Other languages borrow the word cookie mostly for the web's kind."""
    if any(phrase in line for phrase in RULES["policy_phrases"]):
        return True
    return "cookie" in line and (not is_english or any(word in line for word in RULES["banner_words"]))


def _worth_in_english(words: float, letters: float) -> float:
    """Finnish or Korean says in 35 words what English says in 50. That never makes a document too long."""
    return max(words, min(letters / LETTERS_PER_WORD, 2 * words, LIMITS["word_count"].most))


def _share_in_short_lines(text: str, is_english: bool) -> float:
    """Wrapped lines count as one. Only a line with few spaces needs its words counted."""
    lines = [line.strip() for line in WRAPPED.sub(" ", text).split("\n")]
    if not (
        few := [line for line in lines if line and len(line.split(None, WORDS_IN_A_LINE)) < WORDS_IN_A_LINE]
    ):
        return 0
    words = Words(*few, split_at_punctuation=False)
    counts = words.counts if is_english else map(_worth_in_english, words.counts, words.latin_letters)
    short = (line for line, count in zip(few, counts, strict=True) if count < WORDS_IN_A_LINE)
    return sum(map(len, short)) / sum(map(len, lines))


def _of_symbols(text: str, lines: Sequence[str], words: float) -> Named:
    bullets = tuple(RULES["bullets"])
    yield "hash_signs", text.count("#") / words
    # Chinese and Japanese write an ellipsis as two of these characters.
    yield "ellipses", (sum(map(text.count, ELLIPSES)) - text.count("\u2026\u2026")) / words
    yield "bullet_lines", sum(line.startswith(bullets) for line in lines) / len(lines)
    yield "ellipsis_lines", sum(line.endswith(ELLIPSES) for line in lines) / len(lines)


def _of_words(words: Words) -> Named:
    lengths, worth = np.diff(words.bounds), words.worth
    has_letter = np.maximum.reduceat(words.kinds, words.starts) > DIGIT
    yield "few_alphabetic_words", float(worth[has_letter].sum() / worth.sum())
    yield "long_words", int(lengths[lengths > LONGEST_WORD].sum()) / words.letters


def _of_english(lowered: str, word_length: float) -> Named:
    yield "word_length", word_length
    yield "few_stop_words", sum(bool(word.search(lowered)) for word in STOP_WORDS)


def _of_sentences(text: str, words: Words) -> Named:
    """Thai and Lao mark no sentence's end, and their neighbours do not mark every one."""
    if np.count_nonzero(words.kinds == UNSPACED) >= words.letters / 3:
        return
    sentences = finished = 0
    for line in WRAPPED.sub(" ", text).split("\n"):
        ends = [end.end() for end in SENTENCE_END.finditer(line)]
        sentences += len(ends)
        finished += ends[-1] if ends else 0
    yield "no_terminal_punctuation", 1 - finished / len(text)
    yield "few_sentences", sentences
