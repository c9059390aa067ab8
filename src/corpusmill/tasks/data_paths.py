"""Megatron-LM's keys that name data by path. Each path becomes a corpus, and the key becomes ours."""

import re
from pathlib import PurePath
from typing import Any

from corpusmill.core.settings import as_list, wrong_key

KEYS = {
    "train_data": "train",
    "valid_data": "dev",
    "test_data": "test",
    "qa_data_dev": "dev",
    "qa_data_test": "test",
    "evidence_data_path": "passages",
}
FORMATS_BY_KEY = {
    "qa_data_dev": "dpr-questions",
    "qa_data_test": "dpr-questions",
    "evidence_data_path": "dpr-passages",
}
FORMATS_BY_TASK = {
    "MNLI": "mnli",
    "QQP": "qqp",
    "RACE": "race",
    "LAMBADA": "lambada",
    "WIKITEXT103": "wikitext",
    "ICT": "dpr-passages",
    "RET-FINETUNE-NQ": "dpr-train",
    "RETRIEVER-EVAL": "dpr-questions",
    "ICT-ZEROSHOT-NQ": "dpr-questions",
}
ENDINGS = re.compile(r"(\.(tsv|csv|jsonl?|txt|tokens|gz|zst|bz2|xz))+$")


def with_data_paths(sections: dict[str, Any]) -> dict[str, Any]:
    """What is malformed is left as it is, for the config model to name."""
    tasks, corpora = sections.get("tasks"), sections.get("corpora", {})
    if not isinstance(tasks, dict) or not isinstance(corpora, dict):
        return sections
    corpora = dict(corpora)
    tasks = {name: _entry(name, entry, corpora) for name, entry in tasks.items()}
    return sections | {"tasks": tasks, "corpora": corpora}


def _entry(name: str, given: Any, corpora: dict[str, Any]) -> Any:
    if not isinstance(given, dict) or not (usual := FORMATS_BY_TASK.get(str(given.get("task")).upper())):
        return given
    entry = {key: value for key, value in given.items() if key not in KEYS}
    for key in (key for key in KEYS if key in given):
        paths = as_list(given[key])
        if not all(isinstance(path, str) and path for path in paths):
            raise wrong_key(f"tasks.{name}.{key}", "give a path, or a list of paths.")
        names = [_corpus(path, FORMATS_BY_KEY.get(key, usual), corpora) for path in paths]
        if isinstance(entry.get(KEYS[key]), dict):
            raise wrong_key(
                f"tasks.{name}.{key}", "a path has no share. Name it under `corpora`, and give it one."
            )
        entry[KEYS[key]] = [*as_list(entry.get(KEYS[key])), *names]
    return entry


def _corpus(path: str, form: str, corpora: dict[str, Any]) -> str:
    """The name of the corpus at `path`, which is added if it is new: RACE/dev/high gives dev-high."""
    if path in corpora:
        return path
    words = ENDINGS.sub("", "-".join(PurePath(path).parts[-2:]))
    base = re.sub(r"[^\w.+]+", "-", words).strip(".+-") or form
    name, count, corpus = base, 1, {"format": form, "path": path}
    while corpora.setdefault(name, corpus) != corpus:
        count += 1
        name = f"{base}-{count}"
    return name
