"""The files of a transformers model's folder."""

import json
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json

DESCRIPTIONS = ("*.json", "*.txt", "*.model", "*.spm")
# In order of preference. transformers reads the second as weights only, never as code.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
MAX_HEADER_BYTES = 100_000_000
RETRIEVER = "retriever.json"
# A retriever with two encoders has the passages' at the top of its folder, and the questions' here.
QUESTION_ENCODER = "question_encoder"


def model_files(folder: Path, what: str) -> list[Path]:
    weights = next(filter(None, (list(folder.glob(pattern)) for pattern in WEIGHTS)), None)
    if not weights or not (folder / "config.json").is_file():
        raise UserError(f"{what} is not a transformers model: it needs config.json and model.safetensors.")
    # Without them a tokenizer loads all the same, and turns every word into [UNK].
    if not any(any(folder.glob(pattern)) for pattern in TOKENIZERS):
        raise UserError(f"{what} has no tokenizer files. Save the model's tokenizer there too.")
    for file in weights:
        if file.suffix == ".safetensors" and not _is_whole(file):
            raise UserError(f"{what}: {file.name} is cut short, or a Git LFS pointer. Fetch it again.")
    files = sorted([*weights, *(file for pattern in DESCRIPTIONS for file in folder.glob(pattern))])
    if (folder / QUESTION_ENCODER).is_dir():
        files += model_files(folder / QUESTION_ENCODER, f"{what}/{QUESTION_ENCODER}")
    return files


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return dict(read_json(folder / "config.json"))
    except (ValueError, TypeError) as error:
        raise UserError(f"{folder / 'config.json'} is not valid JSON. Fetch it again.") from error


def _is_whole(safetensors: Path) -> bool:
    with safetensors.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        try:
            tensors = json.loads(file.read(header_bytes) if header_bytes <= MAX_HEADER_BYTES else b"")
            end = max(tensor["data_offsets"][1] for name, tensor in tensors.items() if name != "__metadata__")
        except (ValueError, KeyError, TypeError, AttributeError):
            return False
    return bool(8 + header_bytes + end == safetensors.stat().st_size)
