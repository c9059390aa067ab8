"""A published model's folder: weights, vocabularies, and a decoder.yml that finds them wherever it is."""

import filecmp
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from corpusmill.core.io.files import files_under

SHARED_VOCAB = "vocab.spm"
# Beside a job's checkpoints: OpusTrainer's config, and what Marian logged in every finished leg.
CURRICULUM, LOG = "config.opustrainer.yml", "marian.log"
# Beside a model that writes several languages: what asks for this one.
PROMPT = "prompt.txt"


def weights_name(metric: str) -> str:
    return f"final.model.npz.best-{metric}.npz"


def vocab_names(vocabs: Sequence[Path], languages: Sequence[str]) -> list[str]:
    """Of the source's and the target's. They are one name if the two are identical."""
    shared = filecmp.cmp(vocabs[0], vocabs[1], shallow=False)
    return [SHARED_VOCAB if shared else f"vocab.{language}.spm" for language in languages]


def copy_vocabs(vocabs: Sequence[Path], languages: Sequence[str], folder: Path) -> list[str]:
    names = vocab_names(vocabs, languages)
    for vocab, name in zip(vocabs, names, strict=True):
        shutil.copyfile(vocab, folder / name)
    return names


def write_decoder(
    folder: Path, weights: str, vocabs: Sequence[str], more: Mapping[str, Any] | None = None
) -> None:
    decoder = {
        "relative-paths": True,
        "models": [weights],
        "vocabs": list(vocabs),
        "beam-size": 4,
        "normalize": 1,
        "mini-batch": 16,
        "maxi-batch": 100,
        "maxi-batch-sort": "src",
        # Marian would otherwise skip a long line, and every later translation would be out of place.
        "max-length-crop": True,
        **(more or {}),
    }
    (folder / f"{weights}.decoder.yml").write_text(yaml.safe_dump(decoder), encoding="utf-8")


def read_decoder(folder: Path) -> dict[str, Any]:
    """The folder's decoder options, with absolute paths."""
    (path,) = folder.glob("*.decoder.yml")
    options: dict[str, Any] = yaml.safe_load(path.read_bytes()) | {"relative-paths": False}
    for key in ("models", "vocabs"):
        options[key] = [str(folder.absolute() / name) for name in options[key]]
    if "shortlist" in options:
        options["shortlist"][0] = str(folder.absolute() / options["shortlist"][0])
    return options


def prompt_of(folder: Path) -> str:
    return (folder / PROMPT).read_text(encoding="utf-8") if (folder / PROMPT).exists() else ""


def weights_of(folder: Path) -> Path:
    return Path(read_decoder(folder)["models"][0])


def vocabs_of(paths: Sequence[Path]) -> list[Path]:
    """The source's and the target's, from those two files or from a model's folder."""
    return list(map(Path, read_decoder(paths[0])["vocabs"])) if paths[0].is_dir() else list(paths)


def weights_bytes(folder: Path) -> int:
    return sum(
        file.stat().st_size
        for file in files_under(folder)
        if file.suffix == ".npz" or (file.name.startswith("model") and file.suffix == ".bin")
    )


def model_config(weights: Mapping[str, Any]) -> dict[str, Any]:
    """What Marian stored of the model's shape. It pads that text with NULs."""
    config: dict[str, Any] = yaml.safe_load(weights["special:model.yml"].tobytes().rstrip(b"\0"))
    return config
