"""A transformers model that labels pairs of texts."""

import os
from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from corpusmill.core.errors import UserError
from corpusmill.core.job import Job
from corpusmill.corpora.labels import MNLI_LABELS
from corpusmill.tasks.folders import check_positions

Example = dict[str, Any]
Encoded = dict[str, list[int]]


def start_torch(job: Job) -> str:
    """Returns the device."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its bits only with this.
    torch.use_deterministic_algorithms(True)
    torch.set_num_threads(job.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if job.on_gpu and not torch.cuda.is_available():
        raise UserError("PyTorch cannot use this machine's GPU. Update its driver, or set `device: cpu`.")
    return "cuda" if job.on_gpu else "cpu"


class Classifier:
    def __init__(self, folder: Path, seq_length: int, device: str) -> None:
        check_positions(folder, seq_length)
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self.model = _load_model(folder).to(device)
        except (OSError, ValueError, RuntimeError, UnpicklingError) as error:
            raise UserError(f"transformers cannot load {folder} as a classifier: {error}") from error
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        self.model.config.pad_token_id = self.tokenizer.pad_token_id
        self._seq_length, self._device = seq_length, device

    def encode(self, examples: Sequence[Example]) -> list[Encoded]:
        """Megatron-LM's layout: a long pair is cut from the right, and keeps its final separator."""
        pairs = self.tokenizer([each["text_a"] for each in examples], [each["text_b"] for each in examples])

        def cut(tokens: list[int]) -> list[int]:
            return (
                tokens if len(tokens) <= self._seq_length else [*tokens[: self._seq_length - 1], tokens[-1]]
            )

        return [{key: cut(rows[index]) for key, rows in pairs.items()} for index in range(len(examples))]

    def logits(self, encoded: Sequence[Encoded]) -> Any:
        return self.model(**self.tokenizer.pad(list(encoded), return_tensors="pt").to(self._device)).logits

    def predict(self, examples: Sequence[Example], batch_size: int) -> list[str]:
        self.model.eval()
        encoded, labels = self.encode(examples), [""] * len(examples)
        with torch.inference_mode():
            for piece in by_length(encoded, batch_size):
                logits = self.logits([encoded[index] for index in piece])
                if not torch.isfinite(logits).all():
                    raise UserError("The model's outputs are not finite: it diverged. Lower `learning_rate`.")
                for index, label in zip(piece, logits.argmax(-1).tolist(), strict=True):
                    labels[index] = self.model.config.id2label[label]
        return labels


def by_length(encoded: Sequence[Encoded], size: int) -> list[list[int]]:
    """Indices in pieces of like length, which need little padding."""
    order = sorted(range(len(encoded)), key=lambda index: len(encoded[index]["input_ids"]))
    return [order[start : start + size] for start in range(0, len(order), size)]


def _load_model(folder: Path) -> Any:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    # A model that already has MNLI's head keeps its own order of the labels.
    own = [str(config.id2label[index]).lower() for index in sorted(config.id2label)]
    config.id2label = dict(enumerate(own if sorted(own) == sorted(MNLI_LABELS) else MNLI_LABELS))
    config.label2id = {label: index for index, label in config.id2label.items()}
    model, loading = AutoModelForSequenceClassification.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
        trust_remote_code=False,
    )
    # transformers fills in what it cannot find with random numbers. Only the head may be new.
    fresh = [*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])]
    if lost := sorted(
        key for key in fresh if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key
    ):
        raise UserError(
            f"{len(lost)} weights of {folder} did not load, among them {lost[0]}. "
            "Check that its weights file belongs with its config.json."
        )
    return model
