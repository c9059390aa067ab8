"""A user's own Marian model: its files are found, checked, and laid out like one of ours."""

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job
from corpusmill.translation.data.vocab import count_pieces, require_tags
from corpusmill.translation.model import opus
from corpusmill.translation.model.folders import SHARED_VOCAB, copy_vocabs, model_config, write_decoder

WEIGHTS = "model.npz"
NOT_WEIGHTS = (".optimizer.npz", ".orig.npz")


def find_model(given: str, languages: Sequence[str], key: str) -> dict[str, list[str]]:
    """The raw files of the model at `given`, which translates from the first language to the second."""
    weights = find_weights(given, key)
    listed = _listed_vocabs(weights.with_name(f"{weights.name}.decoder.yml"))
    listed = listed or _listed_vocabs(weights.with_name("decoder.yml"))
    if files := opus.find_vocabularies(weights.parent, listed, key):
        return {"weights": [str(weights)], **files}
    return {"weights": [str(weights)], "vocabs": list(map(str, _find_vocabs(weights, languages, key)))}


def find_weights(given: str, key: str) -> Path:
    path = Path(given).expanduser()
    if path.is_file():
        return path
    if not path.is_dir():
        raise UserError(f"{key}: {given} does not exist. Name a Marian model's folder, or its .npz file.")
    found = sorted(path.glob("final.*.npz")) or sorted(
        file for file in path.glob("*.npz") if not file.name.endswith(NOT_WEIGHTS)
    )
    if len(found) != 1:
        held = ", ".join(file.name for file in found) or "no .npz file"
        raise UserError(f"{key}: {given} holds {held}. Name the one .npz file that has the weights.")
    return found[0]


def _find_vocabs(weights: Path, languages: Sequence[str], key: str) -> list[Path]:
    folder = weights.parent
    choices = [
        _listed_vocabs(folder / f"{weights.name}.decoder.yml"),
        _listed_vocabs(folder / "decoder.yml"),
        [f"vocab.{language}.spm" for language in languages],
        [SHARED_VOCAB] * 2,
    ]
    for names in choices:
        if len(names) == 2 and all(name.endswith(".spm") and (folder / name).is_file() for name in names):
            if names == choices[2][::-1]:
                raise UserError(
                    f"{key}: {weights} translates from {languages[1]} to {languages[0]}, by the names of its "
                    "vocabularies. Name a model for the other direction."
                )
            return [folder / name for name in names]
    raise UserError(
        f"{key}: there is no SentencePiece vocabulary beside {weights}. Put it there as {SHARED_VOCAB}, or "
        f"as {' and '.join(choices[2])}. A .yml vocabulary needs source.spm and target.spm beside it."
    )


def _listed_vocabs(decoder: Path) -> list[str]:
    """Names alone: a decoder.yml keeps the paths of the machine that trained the model."""
    try:
        return [Path(path).name for path in yaml.safe_load(decoder.read_bytes())["vocabs"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def adopt(job: Job) -> None:
    (weights,), vocabs = job.raw("weights"), job.raw("vocabs")
    config = _read_config(weights)
    named = vocabs
    if job.raw("pieces"):
        vocabs = opus.as_sentencepiece(named, job.raw("pieces"), job.scratch)
    pieces = list(map(count_pieces, vocabs))
    if pieces != config["dim-vocabs"]:
        raise UserError(
            f"{weights} was trained with vocabularies of {config['dim-vocabs']} pieces, but "
            f"{' and '.join(map(str, named))} have {pieces}. Use the model's own."
        )
    require_tags(vocabs[0], job.plan["settings"].get("tags", ()))
    decoder = config.get("transformer-decoder-autoreg", "self-attention")
    if job.setting("ctranslate2") and (config["type"], decoder) != ("transformer", "self-attention"):
        raise UserError(
            f"{weights} is not a plain transformer, so it cannot be exported. Unset `ctranslate2`."
        )
    folder = job.output("model")
    folder.mkdir()
    shutil.copyfile(weights, folder / WEIGHTS)
    if job.raw("pieces"):
        opus.write_prompt(job, vocabs[0], folder)
    write_decoder(folder, WEIGHTS, copy_vocabs(vocabs, job.setting("languages"), folder))


def _read_config(weights: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(weights) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
        with np.load(weights) as arrays:
            return model_config(arrays)
    except (zipfile.BadZipFile, KeyError, ValueError, yaml.YAMLError) as error:
        raise UserError(
            f"{weights} is not a whole Marian model in .npz form ({error}). Fetch it again, or name another."
        ) from error
