"""`dpr-train`: a JSON array of questions, each with its positive and its negative passages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.json_files import array_objects, is_texts

CONTEXTS = ("positive_ctxs", "negative_ctxs", "hard_negative_ctxs")


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for entry in array_objects(path, encoding, _fault):
        if isinstance(entry, Drop):
            yield entry
        else:
            item = entry.data
            contexts = {
                key: [{"title": each.get("title") or "", "text": each["text"]} for each in item.get(key, [])]
                for key in CONTEXTS
            }
            question = {"question": item["question"].strip(), "answers": item.get("answers", [])}
            yield Record(entry.source, question | contexts)


def _fault(item: dict[str, Any]) -> str | None:
    if not isinstance(item.get("question"), str) or not item["question"].strip():
        return "missing_question"
    if not is_texts(item.get("answers", [])):
        return "invalid_answers"
    lists = [item.get(key, []) for key in CONTEXTS]
    if not all(isinstance(each, list) and all(map(_is_context, each)) for each in lists):
        return "invalid_context"
    return None if item.get("positive_ctxs") else "no_positive"


def _is_context(context: Any) -> bool:
    return isinstance(context, dict) and is_texts([context.get("text"), context.get("title") or ""])
