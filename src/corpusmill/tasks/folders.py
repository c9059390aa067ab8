"""What can be checked of a transformers model's folder without PyTorch, and so before any trainer starts."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.files import read_json

DESCRIPTIONS = ("*.json", "*.txt", "*.model")
# In order of preference. transformers reads the second as weights only, never as code.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
MAX_HEADER_BYTES = 100_000_000
RETRIEVER = "retriever.json"
# A retriever with two encoders has the passages' at the top of its folder, and the questions' here.
QUESTION_ENCODER = "question_encoder"
# These count their positions from 2.
OFFSET_POSITIONS = ("camembert", "longformer", "mpnet", "roberta", "xlm-roberta")
MASKED = ("albert", "bert", "deberta", "deberta-v2", "distilbert", "electra", "modernbert", *OFFSET_POSITIONS)
USUAL_WINDOW = 1024


class Needs(NamedTuple):
    """What a task asks of its model."""

    length: int | None
    causal: bool = False
    stride: int | None = None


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


def check_model(folder: Path, needs: Needs) -> int:
    """Returns the tokens that the model reads at once: `needs.length`, or else as many as suit it."""
    config = _read_config(folder)
    if needs.causal and (
        config.get("is_encoder_decoder")
        or (config.get("model_type") in MASKED and not config.get("is_decoder"))
    ):
        raise not_causal(folder)
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    if positions and config.get("model_type") in OFFSET_POSITIONS:
        positions -= 2
    length: int = needs.length or min(positions or USUAL_WINDOW, USUAL_WINDOW)
    if positions and length > positions:
        raise UserError(f"`seq_length` is {length}, and {folder} has only {positions} positions. Lower it.")
    if needs.stride and needs.stride > length:
        raise UserError(f"`overlapping_eval`: {stride_problem(needs.stride, length)}")
    return length


def stride_problem(stride: int, window: int) -> str:
    return f"a stride of {stride} is longer than the window of {window}, and would skip tokens. Lower it."


def not_causal(folder: Path) -> UserError:
    return UserError(
        f"This task needs a causal language model such as GPT-2, and {folder} is not one. "
        "A masked model would see the words that it should predict."
    )


def _read_config(folder: Path) -> dict[str, Any]:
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
