"""The step that reads a corpus, and the step that each family builds on it."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.settings import Model
from corpusmill.core.steps import Step
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.corpora.paths import find_files
from corpusmill.corpora.settings import Corpus, Reading


def reader(format_name: str) -> ModuleType:
    return import_module(f"corpusmill.corpora.formats.{format_name}")


def records_of(corpora: Iterable[str]) -> list[str]:
    return [f"corpora/{name}/records.jsonl.zst" for name in corpora]


def read_step(name: str, corpus: Corpus) -> Step:
    key = f"corpora.{name}.path"
    settings = corpus.part(Reading)
    if isinstance(corpus.path, dict):
        raw = {language: find_files(paths, f"{key}.{language}") for language, paths in corpus.path.items()}
        _check_sides(key, raw)
        settings["languages"] = corpus.languages
    else:
        raw = {"files": find_files(corpus.path, key)}
    list_audio = getattr(reader(corpus.format), "audio_files", None)
    audio = [list_audio(Path(file), corpus.encoding) for file in raw["files"]] if list_audio else []
    return Step(
        name=f"corpora/{name}",
        script="corpora/read.py",
        revision=1,
        settings=settings,
        raw=raw,
        referenced=[file for files in audio for file in files],
        outputs={"records": records_of([name])[0], **ledger_outputs(f"corpora/{name}")},
    )


def _check_sides(key: str, sides: Mapping[str, list[str]]) -> None:
    (language_a, files_a), (language_b, files_b) = sides.items()
    if len(files_a) != len(files_b):
        raise UserError(
            f"{key}: {language_a} has {len(files_a)} files and {language_b} has {len(files_b)}. "
            "They are paired in order, so each side needs as many."
        )
    if shared := set(files_a) & set(files_b):
        raise UserError(f"{key}: {min(shared)} is named for both languages. Each side needs its own file.")


def data_step(
    home: str,
    model: Model,
    *,
    revision: int,
    settings: Mapping[str, Any],
    outputs: Mapping[str, str],
) -> Step:
    """The step that filters a model's training corpora. `outputs` are names inside its `data` folder."""
    return Step(
        name=f"{home}/data",
        script=f"{home.partition('/')[0]}/data.py",
        revision=revision,
        settings=settings,
        inputs={
            "train": records_of(model.train),
            "held_out": records_of(model.held_out if model.drop_leaks else []),
        },
        outputs={key: f"{home}/data/{file}" for key, file in outputs.items()}
        | ledger_outputs(f"{home}/data"),
    )
