"""What can be checked of a transformers model's folder without PyTorch, and so before any trainer starts."""

from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.model_folders import read_config

# These count their positions from 2.
OFFSET_POSITIONS = ("camembert", "longformer", "mpnet", "roberta", "xlm-roberta")
MASKED = ("albert", "bert", "deberta", "deberta-v2", "distilbert", "electra", "modernbert", *OFFSET_POSITIONS)
USUAL_WINDOW = 1024


class Needs(NamedTuple):
    """What a task asks of its model."""

    length: int | None
    causal: bool = False
    stride: int | None = None


def check_model(folder: Path, needs: Needs) -> int:
    """Returns the tokens that the model reads at once: `needs.length`, or else as many as suit it."""
    config = read_config(folder)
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
