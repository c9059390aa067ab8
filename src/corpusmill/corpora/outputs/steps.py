"""The step that takes a file of outputs for a corpus. It is a data step, so every trainer waits for it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step, Surroundings, home_of
from corpusmill.corpora.outputs.settings import OUTPUTS, Outputs
from corpusmill.corpora.paths import find_files
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.sources.steps import DOWNLOADS
from corpusmill.corpora.steps import records_of


def outputs_step(
    home: str,
    entry: Outputs,
    corpus: str,
    variant: str,
    around: Surroundings,
    inputs: Mapping[str, Sequence[str]] | None = None,
    **settings: Any,
) -> Step:
    """A corpus that is read from files is read once more, to see where its dropped records stood."""
    (family, name), read = home.split("/"), around.corpora[corpus]
    raw: dict[str, Sequence[str]] = {OUTPUTS: []}
    with suppress(UserError):  # See `unfound_outputs`.
        raw[OUTPUTS] = _files(home, entry, corpus, around)
    inputs = {**(inputs or {}), "records": records_of([corpus])}
    settings |= {"corpus": corpus, "pair": entry.pair}
    if not around.contents[corpus].is_derived:
        settings["reading"] = {
            key: read.settings[key] for key in Reading.model_fields if key in read.settings
        }
        settings |= {DOWNLOADS: read.settings[DOWNLOADS]} if DOWNLOADS in read.settings else {}
        raw, inputs = {**read.raw, **raw}, {**read.inputs, **inputs}
    place: dict[str, Any] = {"family": family, "name": name, "corpus": corpus}
    return new_step("take_outputs", "", variant, **place, settings=settings, inputs=inputs, raw=raw)


def unfound_outputs(steps: Iterable[Step], around: Surroundings) -> Iterator[tuple[str, UserError]]:
    """The steps whose file is not there, and why. That stops only a run that asks for them.

    The other system may yet need `corpusmill cat` to print its input.
    """
    for step in (step for step in steps if step.raw.get(OUTPUTS) == []):
        try:
            _files(home := home_of(step.name), around.models[home], step.settings["corpus"], around)
        except UserError as error:
            yield step.name, error


def _files(home: str, entry: Outputs, corpus: str, around: Surroundings) -> list[str]:
    return find_files(entry.outputs[corpus], f"{home.replace('/', '.', 1)}.outputs.{corpus}", around.results)
