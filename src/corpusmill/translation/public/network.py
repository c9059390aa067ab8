"""A sequence-to-sequence model in transformers itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING, AutoModelForSeq2SeqLM

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.loading import load_config, load_model
from corpusmill.core.pretrained.runtime import finite
from corpusmill.translation.public.codec import Codec, Tokens

IGNORED = -100


def load_network(folder: Path) -> Any:
    config = load_config(folder)
    if not config.is_encoder_decoder or type(config) not in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        raise UserError(
            f"{folder} is of the type {config.model_type}, which does not turn one text into another. "
            "Name a sequence-to-sequence model, such as OPUS-MT, NLLB, M2M or T5."
        )
    return load_model(AutoModelForSeq2SeqLM, folder, config).eval()


def is_opus(network: Any) -> bool:
    """Its padding token is never written, and has the embedding of zeros that starts the decoder."""
    return bool(network.config.model_type == "marian")


class Transformers:
    name = "transformers"

    def __init__(self, network: Any, codec: Codec) -> None:
        self._network, self._codec, self._pad = network, codec, codec.tokenizer.pad_token_id or 0

    def _padded(self, rows: Sequence[Tokens], padding: int) -> Any:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=padding).to(self._network.device)

    def _inputs(self, sources: Sequence[Tokens]) -> dict[str, Any]:
        mask = self._padded([[1] * len(row) for row in sources], 0)
        return {"input_ids": self._padded(sources, self._pad), "attention_mask": mask}

    def search(self, sources: Sequence[Tokens], most: int, beam: int, kept: int) -> list[list[Tokens]]:
        wording, end = self._codec.wording, self._codec.end
        written = self._network.generate(
            **self._inputs(sources),
            do_sample=False,
            num_beams=beam,
            num_return_sequences=kept,
            max_new_tokens=most,
            decoder_start_token_id=wording.start,
            forced_bos_token_id=next(iter(wording.forced), None),
        )
        rows = [row[: row.index(end)] if end in row else row for row in written[:, 1:].tolist()]
        return [rows[start : start + kept] for start in range(0, len(rows), kept)]

    def logits(self, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> tuple[Any, Any]:
        """With the labels that they are for, which are `IGNORED` in the padding."""
        given = self._padded([[self._codec.wording.start, *row[:-1]] for row in targets], self._pad)
        outputs = self._network(**self._inputs(sources), decoder_input_ids=given, use_cache=False)
        return outputs.logits, self._padded(targets, IGNORED)

    def log_probabilities(self, sources: Sequence[Tokens], targets: Sequence[Tokens]) -> list[list[float]]:
        logits, labels = self.logits(sources, targets)
        logits = finite(logits.float())
        if is_opus(self._network):
            logits[..., self._pad] = -torch.inf
        losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
        rows = (-losses).view(labels.shape).tolist()
        return [row[: len(target)] for row, target in zip(rows, targets, strict=True)]
