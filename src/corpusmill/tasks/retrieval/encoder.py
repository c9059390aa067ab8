"""A bi-encoder: questions and passages to vectors whose inner product ranks them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from corpusmill.core.errors import UserError
from corpusmill.core.model_folders import QUESTION_ENCODER
from corpusmill.core.pretrained.loading import is_head, load_config, load_model, load_tokenizer
from corpusmill.core.pretrained.memory import to_device
from corpusmill.core.pretrained.rows import Example
from corpusmill.core.pretrained.runtime import Runtime, by_length, differ, finite
from corpusmill.tasks.folders import Needs, check_model
from corpusmill.tasks.layout import Encoded, Layout, tokenize
from corpusmill.tasks.retrieval.description import describe
from corpusmill.tasks.retrieval.settings import Embedding

Side = Literal["question", "passage"]
Vectors = NDArray[np.float32]


class BiEncoder:
    def __init__(
        self, folder: Path, settings: Embedding, runtime: Runtime, encoders: int | None = None
    ) -> None:
        """A model with one encoder becomes two when `encoders` asks for that."""
        self._settings, self._runtime = settings, runtime
        self._layout = Layout(load_tokenizer(folder), check_model(folder, Needs(settings.seq_length)))
        found = describe(folder, settings)
        self.description = found._replace(encoders=encoders or found.encoders)
        if found.encoders > self.description.encoders:
            raise UserError(f"{folder} has two encoders, and one would be lost. Set `share_encoders: false`.")
        if load_config(folder).model_type == "dpr":
            raise UserError(
                f"{folder} is one half of a DPR model. Save the BERT inside the context encoder to a folder, "
                f"and the question encoder's to {QUESTION_ENCODER} in it, each with its tokenizer."
            )
        folders = [folder, folder / QUESTION_ENCODER if found.encoders == 2 else folder]
        # The pooler is never used, so it may be missing.
        models = [
            load_model(AutoModel, each, load_config(each), is_head)
            for each in folders[: self.description.encoders]
        ]
        self.network = to_device(torch.nn.ModuleList(models), runtime.device)
        self.width: int = models[0].config.hidden_size
        if found.pooling == "cls" and not (self._layout.has_start_mark and self._first_state_sees_text()):
            raise UserError(f"{folder} has no CLS token that sees the text. Set `pooling: mean`.")

    def _first_state_sees_text(self) -> bool:
        """In a causal model it does not, and every text would get the same vector."""
        with torch.inference_mode():
            return differ(*(self.forward("passage", [self._layout.single([token])]) for token in (5, 6)))

    def questions(self, questions: Sequence[str]) -> list[Encoded]:
        return list(map(self._layout.single, tokenize(self._layout.tokenizer, questions)))

    def passages(self, passages: Sequence[Example]) -> list[Encoded]:
        parts = (
            tokenize(self._layout.tokenizer, [each[key] for each in passages]) for key in ("title", "text")
        )
        return [self._layout.pair(title, text, segments=False) for title, text in zip(*parts, strict=True)]

    def forward(self, side: Side, rows: Sequence[Encoded]) -> Any:
        model = self.network[0 if side == "passage" else -1]
        inputs = self._layout.inputs(rows, model)
        states = (model.get_encoder() if model.config.is_encoder_decoder else model)(**inputs)[0].float()
        if self.description.pooling == "cls":
            vectors = states[:, 0]
        else:
            mask = inputs["attention_mask"][..., None]
            vectors = (states * mask).sum(1) / mask.sum(1)
        return torch.nn.functional.normalize(vectors) if self.description.similarity == "cosine" else vectors

    def embed(self, side: Side, rows: Sequence[Encoded]) -> Vectors:
        vectors = self._runtime.spread(
            lambda piece: finite(self.forward(side, [rows[index] for index in piece])).cpu().numpy().copy(),
            by_length([len(row.tokens) for row in rows], self._settings.eval_micro_batch_size),
        )
        return np.stack(vectors)

    def export(self, best: Path) -> None:
        for model, folder in zip(self.network, (best, best / QUESTION_ENCODER), strict=False):
            model.save_pretrained(folder)
            self._layout.tokenizer.save_pretrained(folder)
        self.description.write(best)
