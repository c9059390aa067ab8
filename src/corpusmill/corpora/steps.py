"""The step that reads a corpus, and the step that each family builds on it."""

import glob
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from corpusmill.core.models import Trained
from corpusmill.core.steps import Step
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.corpora.paths import at_home, find_files, pair_files
from corpusmill.corpora.settings import SENTENCE_KINDS, Corpus, Reading


def reader(format_name: str) -> ModuleType:
    return import_module(f"corpusmill.corpora.formats.{format_name.replace('-', '_')}")


def records_of(corpora: Iterable[str]) -> list[str]:
    return [f"corpora/{name}/records.zst" for name in corpora]


def read_step(name: str, corpus: Corpus, results: Path) -> Step:
    key = f"corpora.{name}.path"
    settings = corpus.part(Reading)
    if isinstance(corpus.path, dict):
        raw = pair_files(corpus.path, key, results)
    else:
        inside = getattr(reader(corpus.format), "IN_A_FOLDER", None)
        paths = [
            f"{glob.escape(path)}/{inside}" if inside and at_home(path).is_dir() else path
            for path in corpus.path
        ]
        raw = {"files": find_files(paths, key, results)}
    list_audio = getattr(reader(corpus.format), "audio_files", None)
    audio = [list_audio(Path(file), corpus.encoding) for file in raw["files"]] if list_audio else []
    return Step(
        name=f"corpora/{name}",
        script="corpora/read.py",
        revision=2 if corpus.kind in SENTENCE_KINDS else 1,
        settings=settings,
        raw=raw,
        referenced=[file for files in audio for file in files],
        outputs={"records": records_of([name])[0], **ledger_outputs(f"corpora/{name}")},
    )


def data_step(
    home: str,
    model: Trained,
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
