"""One shard of the text that models make: back-translation, distillation, and the backward model's scores.

A shard's line is where its sentence came from, the source and the target.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path

from fastchrf import pairwise_chrf

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job
from corpusmill.translation.data.shards import numbered, own_share, read_text, write_text
from corpusmill.translation.data.tags import split_tag, tagged
from corpusmill.translation.evaluate.decoding import decode, read_plain, write_plain
from corpusmill.translation.model.folders import prompt_of, read_decoder
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.roles import Decoding

Translate = Callable[[Iterable[str], bool], Iterator[list[str]]]
"""In place of Marian: each source's best translation, or else all of the beam, from the best down."""


def nearest(candidates: Sequence[str], reference: str) -> str:
    """By chrF; of equals, the one that the teachers rank first."""
    scores: list[list[float]] = pairwise_chrf([list(candidates)], [[reference]])[0]
    return candidates[scores.index(max(scores))]


def back_translate(job: Job, destination: Path, translate: Translate | None = None) -> None:
    """A line's tag moves to the source that is made for it."""

    def row(where: str, fields: list[str], candidates: list[str]) -> str:
        tag, text = split_tag(fields[0], _tags(job))
        return f"{where}\t{tagged(tag, candidates[0])}\t{text}"

    write_text(destination, starmap(row, _translated(job, translate, False, _tags(job))))


def _tags(job: Job) -> list[str]:
    return list(job.plan["settings"].get("tags", ()))


def distill(job: Job, destination: Path, translate: Translate | None = None) -> None:
    rows = (
        f"{where}\t{source}\t{nearest(candidates, reference[0]) if reference else candidates[0]}"
        for where, (source, *reference), candidates in _translated(job, translate, True)
    )
    write_text(destination, rows)


def _translated(
    job: Job, translate: Translate | None, n_best: bool, hidden: Sequence[str] = ()
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each of the shard's lines: where it is from, its fields, and the translations of the first.

    The model does not see the tags that are `hidden`.
    """
    sources = (
        split_tag(line.partition("\t")[0], hidden)[1] for _, line in own_share(job, numbered(job, "text"))
    )
    if translate:
        decoded = translate(sources, n_best)
    else:
        models, settings = job.inputs("model"), job.settings(Decoding)
        decoded = decode(Marian.of(job), models, settings, sources, job.scratch, n_best).candidates
    for (where, line), candidates in zip(own_share(job, numbered(job, "text")), decoded, strict=True):
        yield where, line.split("\t"), [" ".join(candidate.split()) for candidate in candidates]


def reversed_pairs(job: Job) -> Iterator[tuple[str, str]]:
    """A shard's pairs as the backward model reads them."""
    for _, source, target in (line.split("\t") for line in read_text(job.input("decoded"))):
        yield target, split_tag(source, _tags(job))[1]


def rescore(job: Job, destination: Path) -> None:
    """The log-probability per piece that the backward model gives each source, from its translation."""
    pairs, scores = job.scratch / "pairs.tsv", job.scratch / "scores.txt"
    prompt = prompt_of(job.input("model"))
    count = write_plain(pairs, (f"{prompt}{target}\t{source}" for target, source in reversed_pairs(job)))
    scores.touch()
    if count:
        decoder = read_decoder(job.input("model"))
        options = {
            "model": decoder["models"][0],
            "vocabs": decoder["vocabs"],
            "tsv": True,
            "train-sets": ["stdin"],
            "output": scores.name,
            "normalize": True,
            "mini-batch": job.setting("decode_batch_size"),
            "max-length-crop": True,
        }
        deque(Marian.of(job).run("score", options, job.scratch, pairs), maxlen=0)
    if (written := write_text(destination, read_plain(scores))) != count:
        raise UserError(f"Marian wrote {written:,} scores for {count:,} pairs.")
