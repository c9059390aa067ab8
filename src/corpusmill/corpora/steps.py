"""The step that reads a corpus, and the step that each family builds on it."""

from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.models import Trained
from corpusmill.core.steps.step import Step
from corpusmill.corpora.audio.utterances import files_behind
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.corpora.paths import find_files, pair_files
from corpusmill.corpora.references import Listing, ReferenceCache
from corpusmill.corpora.settings import SENTENCE_KINDS, Corpus, Reading

MOST_THREADS, FILES_FOR_A_THREAD = 8, 5000


def reader(format_name: str) -> ModuleType:
    return import_module(f"corpusmill.corpora.formats.{format_name.replace('-', '_')}")


def records_of(corpora: Iterable[str]) -> list[str]:
    return [f"corpora/{name}/records.zst" for name in corpora]


def find_raw(
    format_name: str, path: list[str] | dict[str, list[str]], key: str, results: Path
) -> dict[str, list[str]]:
    if isinstance(path, dict):
        return pair_files(path, key, results)
    form = reader(format_name)
    files = find_files(path, key, results, getattr(form, "IN_A_FOLDER", None))
    return form.raw_files(files, key) if hasattr(form, "raw_files") else {"files": files}


def threads_for(audio_files: int) -> int:
    return min(MOST_THREADS, 1 + audio_files // FILES_FOR_A_THREAD)


def read_step(name: str, corpus: Corpus, results: Path, cache: ReferenceCache | None = None) -> Step:
    """A corpus with a `url` has no raw files; `Downloads` gives its step inputs in their place."""
    settings, path = corpus.part(Reading), None if corpus.url else corpus.path
    raw = find_raw(corpus.format, path, f"corpora.{name}.path", results) if path else {}
    revision = 4 if corpus.kind == "utterances" else 3 if corpus.kind in SENTENCE_KINDS else 2
    referenced: list[str] = []
    if corpus.kind == "utterances" and raw:
        find = partial(_referenced, corpus, raw["files"])
        referenced = cache.files([revision, settings], chain(*raw.values()), find) if cache else find().files
    return Step(
        name=f"corpora/{name}",
        script="corpora/read.py",
        revision=revision,
        settings=settings,
        raw=raw,
        referenced=referenced,
        threads=threads_for(len(referenced)),
        outputs={"records": records_of([name])[0], **ledger_outputs(f"corpora/{name}")},
    )


def _referenced(corpus: Corpus, manifests: list[str]) -> Listing:
    """A manifest's fault is left for its step to report, so that it stops no other corpus."""
    files: dict[str, None] = {}
    try:
        for manifest in manifests:
            for entry in reader(corpus.format).read(Path(manifest), corpus.encoding, **corpus.options):
                files |= dict.fromkeys(files_behind(entry))
    except UserError:
        return Listing(list(files), is_whole=False)
    return Listing(list(files), is_whole=True)


def data_step(
    home: str,
    model: Trained,
    *,
    revision: int,
    settings: Mapping[str, Any],
    outputs: Mapping[str, str],
    always_held_out: bool = False,
) -> Step:
    """The step that filters a model's training corpora. `outputs` are names inside its `data` folder.

    It reads the dev and test corpora if the model drops leaks, or with `always_held_out`.
    """
    return Step(
        name=f"{home}/data",
        script=f"{home.partition('/')[0]}/data.py",
        revision=revision,
        settings=settings,
        inputs={
            "train": records_of(model.train),
            "held_out": records_of(model.held_out if model.drop_leaks or always_held_out else []),
        },
        outputs={key: f"{home}/data/{file}" for key, file in outputs.items()}
        | ledger_outputs(f"{home}/data"),
    )
