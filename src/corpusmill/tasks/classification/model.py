"""A transformers model that labels a pair of texts, or chooses among a question's options."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_MULTIPLE_CHOICE_MAPPING,
    AutoModelForMultipleChoice,
    AutoModelForSequenceClassification,
)

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.loading import is_head, load_config, load_model, load_tokenizer
from corpusmill.core.pretrained.memory import longest, to_device
from corpusmill.core.pretrained.rows import Example, Rows
from corpusmill.core.pretrained.runtime import Runtime, by_length, finite
from corpusmill.core.pretrained.tuner import Turn
from corpusmill.corpora.text.labels import clean
from corpusmill.tasks.classification.examples import LABELS, NAMES, statements
from corpusmill.tasks.classification.settings import Labelling
from corpusmill.tasks.folders import Needs, check_model
from corpusmill.tasks.layout import Encoded, Layout, tokenize

MAX_STATEMENT_TOKENS = 128


class Classifier:
    def __init__(self, folder: Path, settings: Labelling, runtime: Runtime, *, trained: bool) -> None:
        """Unless it must be `trained` already, the model may get a new head."""
        self._settings, self._runtime = settings, runtime
        length, config = check_model(folder, Needs(settings.seq_length)), load_config(folder)
        self._layout = Layout(load_tokenizer(folder), length, keeps_marks=config.is_encoder_decoder)
        config.pad_token_id = self._layout.tokenizer.pad_token_id
        self._takes_choices = settings.task == "RACE" and type(config) in MODEL_FOR_MULTIPLE_CHOICE_MAPPING
        if settings.task == "RACE":
            self._labels, config.num_labels = LABELS["RACE"], 1
        else:
            self._labels = _name_labels(config, settings.task, folder, trained)
        kind = AutoModelForMultipleChoice if self._takes_choices else AutoModelForSequenceClassification
        self.network = load_model(
            kind, folder, config, lambda model, key: not trained and is_head(model, key)
        )
        to_device(self.network, runtime.device)

    def encode(self, examples: Sequence[Example]) -> list[list[Encoded]]:
        """One sequence for each pair, and four for each question."""
        tokenizer, pair = self._layout.tokenizer, self._layout.pair
        if self._settings.task != "RACE":
            sides = (tokenize(tokenizer, [each[side] for each in examples]) for side in ("text_a", "text_b"))
            return [[pair(first, second)] for first, second in zip(*sides, strict=True)]
        articles = tokenize(tokenizer, [clean(example["article"]) for example in examples])
        return [
            [
                pair(first[:MAX_STATEMENT_TOKENS], article)
                for first in tokenize(tokenizer, statements(example))
            ]
            for example, article in zip(examples, articles, strict=True)
        ]

    def _logits(self, encoded: Sequence[Sequence[Encoded]]) -> Any:
        inputs = self._layout.inputs([row for rows in encoded for row in rows], self.network)
        if self._takes_choices:
            inputs = {name: tensor.unflatten(0, (len(encoded), -1)) for name, tensor in inputs.items()}
        return self.network(**inputs).logits.reshape(len(encoded), -1).float()

    def predict(self, encoded: Sequence[Sequence[Encoded]]) -> list[Any]:
        best = self._runtime.spread(
            lambda piece: finite(self._logits([encoded[index] for index in piece])).argmax(-1).tolist(),
            by_length(_lengths(encoded), self._settings.eval_micro_batch_size),
        )
        return [self._labels[index] for index in best]

    def backward(self, batch: Sequence[Example], turn: Turn) -> float:
        encoded, total = self.encode(batch), 0.0
        for number, piece in self._runtime.own(by_length(_lengths(encoded), turn.piece_size)):
            with turn.forward(number):
                logits = self._logits([encoded[index] for index in piece])
            labels = [self._labels.index(batch[index]["label"]) for index in piece]
            targets = torch.tensor(labels, device=logits.device)
            loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum") / len(batch)
            loss.backward()
            total += loss.item()
        return total

    def hardest(self, train: Rows) -> Example:
        return longest(train, lambda examples: _lengths(self.encode(examples)), self._layout.length)

    def validate(self, dev: Sequence[Sequence[Example]]) -> dict[str, float]:
        right = [
            label == example["label"]
            for examples in dev
            for label, example in zip(self.predict(self.encode(examples)), examples, strict=True)
        ]
        return {"accuracy": 100 * sum(right) / len(right)}

    def export(self, best: Path) -> None:
        self.network.save_pretrained(best)
        self._layout.tokenizer.save_pretrained(best)


def _lengths(encoded: Sequence[Sequence[Encoded]]) -> list[int]:
    return [max(len(row.tokens) for row in rows) for rows in encoded]


def _name_labels(config: Any, task: str, folder: Path, trained: bool) -> tuple[Any, ...]:
    """The label of each output. A model that already has this task's head keeps its own order."""
    names = list(NAMES[task])
    own = [str(config.id2label[index]).lower() for index in sorted(config.id2label)]
    unnamed = all(name.removeprefix("label_").isdigit() for name in own)
    if sorted(own) == sorted(names):
        names = own
    elif trained and not unnamed and len(own) == len(names):
        raise UserError(
            f"{folder} tells {', '.join(own)} apart, and {task}'s labels are {', '.join(names)}. "
            "Fine-tune it, or if they mean the same, rename them under id2label in its config.json."
        )
    config.id2label = dict(enumerate(names))
    config.label2id = {name: index for index, name in enumerate(names)}
    return tuple(LABELS[task][NAMES[task].index(name)] for name in names)
