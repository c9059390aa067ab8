"""`race`: a JSON object per line, each an article with its questions. A record is one question."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.json_files import is_texts, line_objects
from corpusmill.corpora.text.labels import RACE_LABELS

IN_A_FOLDER = "**/*.txt"


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for entry in line_objects(path, encoding, _fault):
        if isinstance(entry, Drop):
            yield entry
        else:
            yield from _questions(entry.source, entry.data, path.name)


def _fault(row: dict[str, Any]) -> str | None:
    if not isinstance(row.get("article"), str):
        return "missing_article"
    if not row.get("questions") or not is_texts(row["questions"]):
        return "missing_questions"
    lists = [row.get("options"), row.get("answers", row["questions"])]
    if any(not isinstance(each, list) or len(each) != len(row["questions"]) for each in lists):
        return "unequal_lists"
    return None


def _questions(source: str, row: dict[str, Any], file: str) -> Iterator[Record | Drop]:
    for index, (question, options) in enumerate(zip(row["questions"], row["options"], strict=True)):
        label = str(row["answers"][index]).strip().upper() if "answers" in row else None
        identifier = f"{row.get('id', file)}:{index}"
        data = {"article": row["article"], "question": question, "options": options}
        data |= {"label": label, "id": identifier}
        if not is_texts(options) or len(options) != len(RACE_LABELS):
            yield Drop(source, "invalid_options", data)
        elif label is not None and label not in RACE_LABELS:
            yield Drop(source, "invalid_label", data)
        else:
            yield Record(source, data)
