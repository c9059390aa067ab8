"""Megatron-LM's layout of tokens, with any tokenizer's own marks: long input is cut from the right."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch

from corpusmill.core.errors import UserError

Tokens = list[int]


class Encoded(NamedTuple):
    tokens: Tokens
    first_segment: int
    """How many of the tokens are of segment 0."""
    was_cut: bool = False


def tokenize(tokenizer: Any, texts: Sequence[str]) -> list[Tokens]:
    return list(tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"])


def check_vocabulary(tokens: Any, model: Any) -> None:
    if (highest := int(tokens.max())) >= (size := model.get_input_embeddings().num_embeddings):
        raise UserError(
            f"The tokenizer of {model.name_or_path} gave token {highest}, and the model has only {size}. "
            "Check that they belong together."
        )


class Layout:
    def __init__(self, tokenizer: Any, length: int, keeps_marks: bool = False) -> None:
        """With `keeps_marks` the separator between two texts outlasts a cut: BART and T5 count theirs."""
        self.tokenizer, self.length, self._keeps_marks = tokenizer, length, keeps_marks
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
        pair = tokenizer("a", "b", return_special_tokens_mask=True)
        self._start, self._end = _marks(tokenizer("a", return_special_tokens_mask=True))[::2]
        self._pair_start, self._between, self._pair_end = _marks(pair)
        self._has_segments = any(pair.get("token_type_ids", []))

    @property
    def has_start_mark(self) -> bool:
        return bool(self._start)

    def single(self, tokens: Tokens) -> Encoded:
        cut = self._cut([*self._start, *tokens], self._end)
        return Encoded(cut, len(cut), len(self._start) + len(tokens) + len(self._end) > self.length)

    def pair(self, first: Tokens, second: Tokens, segments: bool = True) -> Encoded:
        room = self.length - len([*self._pair_start, *self._between, *self._pair_end])
        head = [*self._pair_start, *(first[: max(room, 0)] if self._keeps_marks else first), *self._between]
        cut = self._cut([*head, *second], self._pair_end)
        first_segment = min(len(head), len(cut) - len(self._pair_end)) if segments else len(cut)
        return Encoded(cut, first_segment, len(first) + len(second) > room)

    def _cut(self, tokens: Tokens, end: Tokens) -> Tokens:
        return [*tokens[: self.length - len(end)], *end] or [self.tokenizer.pad_token_id]

    def inputs(self, rows: Sequence[Encoded], model: Any) -> dict[str, Any]:
        """The model's arguments, padded on the right."""
        lengths = torch.tensor([len(row.tokens) for row in rows])[:, None]
        places = torch.arange(int(lengths.max()))
        padding = [self.tokenizer.pad_token_id] * len(places)
        inputs = {
            "input_ids": torch.tensor([(row.tokens + padding)[: len(places)] for row in rows]),
            "attention_mask": (places < lengths).long(),
        }
        if self._has_segments:
            second = places >= torch.tensor([row.first_segment for row in rows])[:, None]
            inputs["token_type_ids"] = second * inputs["attention_mask"]
        check_vocabulary(inputs["input_ids"], model)
        return {name: tensor.to(model.device) for name, tensor in inputs.items()}


def _marks(probe: Any) -> tuple[Tokens, Tokens, Tokens]:
    """The special tokens before, between and after the texts of an example."""
    tokens = zip(probe["special_tokens_mask"], probe["input_ids"], strict=True)
    runs = [
        [token for _, token in run] if special else [] for special, run in groupby(tokens, lambda t: t[0])
    ]
    return runs[0], [token for run in runs[1:-1] for token in run], runs[-1]
