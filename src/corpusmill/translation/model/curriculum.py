"""OpusTrainer's config for a model, and its datasets in the form that OpusTrainer reads."""

import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from corpusmill.core.io.compression import open_zst
from corpusmill.core.models import read_presets
from corpusmill.core.training.mixture import ROUND, per_round
from corpusmill.core.training.randomness import derive_seed
from corpusmill.translation.data.tags import ALIGNED_SPACE, split_tag
from corpusmill.translation.model.options import Lesson
from corpusmill.translation.roles import Modifier

CURRICULA = Path(__file__).with_name("curricula.yaml")


def curriculum(lesson: Lesson, vocabs: Sequence[str], seed: int) -> dict[str, Any]:
    stages = {
        name: _with_shares(mix, lesson) for name, mix in read_presets(CURRICULA)[lesson.curriculum].items()
    }
    mixed = {entry.split()[0] for mix in stages.values() for entry in mix}
    return {
        "datasets": {name: f"{name}.tsv" for name in (*originals(lesson), "backtranslated") if name in mixed},
        "stages": list(stages),
        **stages,
        "modifiers": _modifiers(lesson, vocabs),
        # It adds one per epoch, so neighbouring seeds would share their shuffles.
        "seed": derive_seed(seed, "opustrainer"),
        "num_fields": 3 if lesson.aligned else 2,
    }


def originals(lesson: Lesson) -> list[str]:
    """With shares, each corpus of the original text is a dataset."""
    return [f"original-{number}" for number, _ in enumerate(lesson.shares, 1)] or ["original"]


def _with_shares(mix: list[str], lesson: Lesson) -> list[str]:
    if not lesson.shares:
        return mix
    weights = {name: float(weight) for name, weight in map(str.split, mix[:-1])}
    whole = weights.pop("original")
    weights = {
        name: whole * share for name, share in zip(originals(lesson), lesson.shares, strict=True)
    } | weights
    lines = (
        f"{name} {count / ROUND}"
        for name, count in zip(weights, per_round([*weights.values()]).tolist(), strict=True)
    )
    return [*lines, mix[-1].replace("original", "original-1")]


def _modifiers(lesson: Lesson, vocabs: Sequence[str]) -> list[dict[str, Any]]:
    shares = lesson.modifiers
    modifiers = [{name: shares[name]} for name in get_args(Modifier) if shares.get(name) and name != "Tags"]
    if not lesson.aligned:
        return modifiers
    # Even at probability 0, Tags is what joins the tokens again. Given vocabularies, it turns the alignments
    # of words into those of pieces; without them it removes the column. `augment` is inline noise.
    tags: dict[str, Any] = {"Tags": shares.get("Tags", 0), "augment": 1, "tag": 0}
    for side, language, vocab in zip(("src", "trg"), lesson.languages, vocabs, strict=True):
        tags[f"custom_detok_{side}"] = f"icu:{language}"
        if lesson.guided_alignment:
            tags[f"spm_vocab_{side}"] = vocab
    return [*modifiers, tags]


def unpack(packed: Path, destinations: Mapping[Path, int | None], lesson: Lesson) -> None:
    """Each takes that many lines, or with None all. OpusTrainer cannot read zst."""
    with open_zst(packed) as source:
        for destination, count in destinations.items():
            with destination.open("wb") as plain:
                lines: Iterable[bytes] = islice(source, count)
                if lesson.reverse:
                    lines = (f"{reversed_pair(line[:-1].decode(), lesson.tags)}\n".encode() for line in lines)
                if count is None and not lesson.reverse:
                    shutil.copyfileobj(source, plain)
                else:
                    plain.writelines(lines)


def reversed_pair(line: str, tags: Collection[str] = ()) -> str:
    """Without the source's tag, which a backward model must not learn to write."""
    whole, target, *alignments = line.split("\t")
    source = split_tag(whole, tags, ALIGNED_SPACE if alignments else " ")[1]
    gone = whole.count(" ") - source.count(" ")
    columns = ((map(int, link.split("-")) for link in links.split()) for links in alignments)
    turned = [" ".join(f"{other}-{one - gone}" for one, other in links if one >= gone) for links in columns]
    return "\t".join([target, source, *turned])
