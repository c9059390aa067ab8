"""What can be checked of a transformers model's folder without PyTorch, and so before any trainer starts."""

import json
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.files import read_json

DESCRIPTIONS = ("*.json", "*.txt", "*.model")
# In order of preference. transformers reads the second as weights only, never as code.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
MAX_HEADER_BYTES = 100_000_000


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
    return sorted([*weights, *(file for pattern in DESCRIPTIONS for file in folder.glob(pattern))])


def check_positions(folder: Path, seq_length: int) -> None:
    try:
        positions = read_json(folder / "config.json").get("max_position_embeddings") or seq_length
    except (ValueError, AttributeError) as error:
        raise UserError(f"{folder / 'config.json'} is not valid JSON. Fetch it again.") from error
    if seq_length > positions:
        raise UserError(
            f"`seq_length` is {seq_length}, and {folder} has only {positions} positions. Lower it."
        )


def _is_whole(safetensors: Path) -> bool:
    with safetensors.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        try:
            tensors = json.loads(file.read(header_bytes) if header_bytes <= MAX_HEADER_BYTES else b"")
            end = max(tensor["data_offsets"][1] for name, tensor in tensors.items() if name != "__metadata__")
        except (ValueError, KeyError, TypeError, AttributeError):
            return False
    return bool(8 + header_bytes + end == safetensors.stat().st_size)
