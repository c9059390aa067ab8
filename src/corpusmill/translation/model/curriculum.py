"""OpusTrainer's config for a model, and its datasets in the form that OpusTrainer reads."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from corpusmill.core.io.compression import open_zst
from corpusmill.core.models import read_presets
from corpusmill.core.training.randomness import derive_seed
from corpusmill.translation.data.shards import read_text
from corpusmill.translation.model.options import Lesson
from corpusmill.translation.roles import Modifier

CURRICULA = Path(__file__).with_name("curricula.yaml")
DATASETS = ("original", "backtranslated")


def curriculum(lesson: Lesson, vocabs: Sequence[str], seed: int) -> dict[str, Any]:
    stages = read_presets(CURRICULA)[lesson.curriculum]
    mixed = {entry.split()[0] for mix in stages.values() for entry in mix}
    return {
        "datasets": {name: f"{name}.tsv" for name in DATASETS if name in mixed},
        "stages": list(stages),
        **stages,
        "modifiers": _modifiers(lesson, vocabs),
        # It adds one per epoch, so neighbouring seeds would share their shuffles.
        "seed": derive_seed(seed, "opustrainer"),
        "num_fields": 3 if lesson.aligned else 2,
    }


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


def unpack(packed: Path, destination: Path, reverse: bool) -> None:
    """OpusTrainer cannot read zst."""
    if reverse:
        with destination.open("w", encoding="utf-8", newline="\n") as lines:
            lines.writelines(f"{reversed_pair(line)}\n" for line in read_text(packed))
    else:
        with open_zst(packed) as source, destination.open("wb") as plain:
            shutil.copyfileobj(source, plain)


def reversed_pair(line: str) -> str:
    source, target, *alignments = line.split("\t")
    turned = [" ".join("-".join(link.split("-")[::-1]) for link in links.split()) for links in alignments]
    return "\t".join([target, source, *turned])
