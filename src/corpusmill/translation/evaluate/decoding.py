"""Translating with published models, alone or as an ensemble."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.steps.job import Job
from corpusmill.corpora.carried import carrying
from corpusmill.translation.data.tags import split_tag
from corpusmill.translation.model.folders import prompt_of, read_decoder, weights_bytes
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.roles import Decoding

TOTAL_TIME = re.compile(r"Total time: ([\d.]+)s wall")
FIELD_SEPARATOR = " ||| "
# Marian's own limits on a source, and on its translation as a multiple of it.
MAX_PIECES, MAX_LENGTH_FACTOR = 1000, 3
# For `output-sampling`, which Marian would seed from the clock.
SEED = 1


class Decoded(NamedTuple):
    candidates: Iterator[list[str]]
    """For each source, its translations from the best down."""
    seconds: float
    """Less the time to load the model."""


def decode(
    marian: Marian,
    models: Sequence[Path],
    settings: Decoding,
    sources: Iterable[str],
    folder: Path,
    n_best: bool = False,
) -> Decoded:
    prompt = prompt_of(models[0])
    count = write_plain(folder / "sources.txt", (prompt + source for source in sources))
    if not count:
        return Decoded(iter(()), 0)
    options = read_decoder(models[0])
    options["models"] = [weights for model in models for weights in read_decoder(model)["models"]]
    options |= {"beam-size": settings.beam_size, "mini-batch": settings.decode_batch_size, "n-best": n_best}
    if settings.decode_batch_tokens:
        options["mini-batch-words"] = max(1, settings.decode_batch_tokens // len(models))
    is_chosen = {"fp16", "precision"} & settings.decoder_options.keys()
    if settings.decode_precision == "auto" and not is_chosen and marian.has_tensor_cores():
        options["precision"] = ["float16"]
    options |= {
        "output": "hypotheses.txt",
        "quiet-translation": True,
        "seed": SEED,
    } | settings.decoder_options
    log = marian.run("decode", options, folder, folder / "sources.txt")
    seconds = sum(float(time[1]) for time in map(TOTAL_TIME.search, log) if time)

    def candidates() -> Iterator[list[str]]:
        lines = read_plain(folder / "hypotheses.txt")
        return _n_best_lists(lines) if n_best else ([line] for line in lines)

    if (written := sum(1 for _ in candidates())) != count:
        raise UserError(f"Marian wrote {written:,} translations for {count:,} sentences.")
    return Decoded(candidates(), seconds)


def _n_best_lists(lines: Iterable[str]) -> Iterator[list[str]]:
    """A line is the sentence's number, a translation, the models' scores and their sum."""
    fields = (line.split(FIELD_SEPARATOR, 1) for line in lines)
    for _, group in groupby(fields, key=lambda each: each[0]):
        yield [rest.rsplit(FIELD_SEPARATOR, 2)[0] for _, rest in group]


def write_plain(path: Path, lines: Iterable[str]) -> int:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        return sum(1 for line in lines if file.write(f"{line}\n"))


def read_plain(path: Path) -> Iterator[str]:
    # With byte fallback a model can spell bytes that are no character.
    with path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        yield from (line[:-1] for line in lines)


def predict(job: Job, translate: Callable[[list[str]], Decoded]) -> None:
    """Translate a dev or test corpus. The speed goes in the receipt, since results hold no timings."""
    pairs = [line.split("\t") for line in read_plain(job.input("pairs"))]
    about = list(read_json_lines(job.input("about"))) if job.inputs("about") else [{}] * len(pairs)
    given = [source for source, _ in pairs]
    pairs = [
        [split_tag(source, [each.get("tag", "")])[1] if each.get("tag") else source, target]
        for (source, target), each in zip(pairs, about, strict=True)
    ]
    if job.setting("reverse"):
        pairs = [pair[::-1] for pair in pairs]
        given = [source for source, _ in pairs]
    decoded = translate(given)
    rows = (
        carrying(
            {"source": source, "reference": reference, "hypothesis": candidates[0]}, each.get("carried", {})
        )
        for (source, reference), candidates, each in zip(pairs, decoded.candidates, about, strict=True)
    )
    job.count(predictions=write_json_lines(job.output("predictions"), rows))
    job.report["speed"] = {
        "weights_bytes": sum(map(weights_bytes, job.inputs("model"))),
        "words": sum(len(source.split()) for source, _ in pairs),
        "seconds": decoded.seconds,
    }
