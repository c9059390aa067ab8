"""The step that takes a file of outputs for a corpus. It is a data step, so every trainer waits for it."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step, Surroundings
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
    raw = {OUTPUTS: find_files(entry.outputs[corpus], f"{family}.{name}.outputs.{corpus}", around.results)}
    inputs = {**(inputs or {}), "records": records_of([corpus])}
    settings |= {"corpus": corpus, "pair": entry.pair}
    if not around.contents[corpus].is_derived:
        settings["reading"] = {
            key: read.settings[key] for key in Reading.model_fields if key in read.settings
        }
        settings |= {DOWNLOADS: read.settings[DOWNLOADS]} if DOWNLOADS in read.settings else {}
        raw, inputs = {**read.raw, **raw}, {**read.inputs, **inputs}
    place = {"family": family, "name": name, "corpus": corpus}
    return new_step("take_outputs", "", variant, **place, settings=settings, inputs=inputs, raw=raw)
