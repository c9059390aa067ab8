"""A leg of fine-tuning."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, load_model, save_file, save_model

from corpusmill.core.files import read_json_lines
from corpusmill.core.job import Job
from corpusmill.core.legs import Update
from corpusmill.core.randomness import batch_indices, derive_seed
from corpusmill.tasks.classifier import Classifier, Example, by_length, start_torch
from corpusmill.tasks.settings import FineTuning


class FineTuner:
    def __init__(
        self, job: Job, settings: FineTuning, start: Path, train: Sequence[Example], state: Path | None
    ) -> None:
        self._settings, self._seed, self._train = settings, job.setting("seed"), train
        self._dev = list(read_json_lines(job.input("dev")))
        device = start_torch(job)
        torch.manual_seed(derive_seed(self._seed, "head"))
        self._classifier = Classifier(start, settings.seq_length, device)
        self._model = self._classifier.model
        weights = list(self._model.parameters())
        groups = [
            {"params": [each for each in weights if each.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [each for each in weights if each.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        if state:
            self._restore(state)

    def train(self, start: int, end: int) -> Iterator[Update]:
        self._model.train()
        for step in range(start, end):
            torch.manual_seed(derive_seed(self._seed, "dropout", step))
            indices = batch_indices(self._seed, step, self._settings.batch_size, len(self._train))
            loss = self._accumulate([self._train[index] for index in indices])
            torch.nn.utils.clip_grad_norm_(self._model.parameters(), self._settings.clip_norm)
            rate = self._settings.rate(step)
            for group in self._optimizer.param_groups:
                group["lr"] = rate
            self._optimizer.step()
            self._optimizer.zero_grad()
            yield Update(step + 1, loss, rate)

    def _accumulate(self, batch: Sequence[Example]) -> float:
        encoded, total = self._classifier.encode(batch), 0.0
        for piece in by_length(encoded, self._settings.micro_batch_size):
            logits = self._classifier.logits([encoded[index] for index in piece])
            labels = [self._model.config.label2id[batch[index]["label"]] for index in piece]
            targets = torch.tensor(labels, device=logits.device)
            loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum") / len(batch)
            loss.backward()
            total += loss.item()
        return total

    def validate(self) -> dict[str, float]:
        labels = self._classifier.predict(self._dev, self._settings.eval_micro_batch_size)
        right = sum(label == example["label"] for label, example in zip(labels, self._dev, strict=True))
        return {"accuracy": 100 * right / len(labels)}

    def save(self, state: Path) -> None:
        save_model(self._model, str(state / "model.safetensors"))
        moments = self._optimizer.state_dict()["state"]
        flat = {
            f"{index}.{name}": value for index, values in moments.items() for name, value in values.items()
        }
        save_file(flat, state / "optimizer.safetensors")

    def _restore(self, state: Path) -> None:
        load_model(self._model, state / "model.safetensors")
        moments: dict[int, dict[str, Any]] = {}
        for key, value in load_file(state / "optimizer.safetensors").items():
            index, _, name = key.partition(".")
            moments.setdefault(int(index), {})[name] = value.clone()
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})

    def export(self, best: Path) -> None:
        self._model.save_pretrained(best)
        self._classifier.tokenizer.save_pretrained(best)
