"""Whether a retrieved passage holds an answer, by DPR's two ways of matching."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

import regex

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.rows import Example

TOKEN = regex.compile(r"[\p{L}\p{N}\p{M}]+|[^\p{Z}\p{C}]")
PATTERN_SECONDS = 10


@lru_cache(maxsize=65536)
def _spelled(text: str) -> str:
    """The tokens, each between spaces. An answer without tokens is one space, which every passage holds."""
    return " ".join(["", *(token.lower() for token in TOKEN.findall(unicodedata.normalize("NFD", text))), ""])


@lru_cache(maxsize=65536)
def answer_pattern(answer: str, source: str) -> Any:
    try:
        return regex.compile(unicodedata.normalize("NFD", answer), regex.IGNORECASE | regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise _bad_pattern(source, answer, f"is not a valid pattern ({error})") from None


def has_answer(question: Example, text: str, match: str) -> bool:
    if match == "string":
        return any(_spelled(answer) in _spelled(text) for answer in question["answers"])
    text = unicodedata.normalize("NFD", text)
    for answer in question["answers"]:
        try:
            if answer_pattern(answer, question["source"]).search(text, timeout=PATTERN_SECONDS):
                return True
        except TimeoutError:
            raise _bad_pattern(
                question["source"], answer, f"took {PATTERN_SECONDS} s on one passage"
            ) from None
    return False


def _bad_pattern(source: str, answer: str, problem: str) -> UserError:
    return UserError(f"{source}: the answer {answer!r} {problem}. Mend it, or set `faiss_match: string`.")


def judge(
    questions: Sequence[Example],
    hits: Mapping[str, Sequence[Example]],
    passages: Iterable[Example],
    match: str,
) -> Iterator[Example]:
    """Each question with what each retriever found, from one pass over the corpus."""
    wanted: defaultdict[int, set[int]] = defaultdict(set)
    for rows in hits.values():
        for number, row in enumerate(rows):
            for place in row["places"]:
                wanted[place].add(number)
    ids, answering, digest = {}, set(), sha256()
    for place, passage in enumerate(passages):
        digest.update(f"{passage['title']}\t{passage['text']}\n".encode())
        if place in wanted:
            ids[place] = passage["id"]
            answering |= {
                (n, place) for n in wanted[place] if has_answer(questions[n], passage["text"], match)
            }
    for number, question in enumerate(questions):
        found = {
            retriever: {
                "ids": [ids[place] for place in rows[number]["places"]],
                "scores": rows[number]["scores"],
                "has_answer": [(number, place) in answering for place in rows[number]["places"]],
            }
            for retriever, rows in hits.items()
        }
        asked = {"question": question["question"], "answers": question["answers"]}
        yield asked | {"passages": digest.hexdigest()[:12], **found}
