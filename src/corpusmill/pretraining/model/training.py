"""A leg of pretraining."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import Update
from corpusmill.pretraining.data.settings import Casing, Layout, Masking
from corpusmill.pretraining.dataset.mixed import MixedRecords
from corpusmill.pretraining.dataset.reader import Records
from corpusmill.pretraining.evaluate.evaluation import Evaluator, features
from corpusmill.pretraining.model.export import export_model, read_pieces
from corpusmill.pretraining.model.objectives import objective_of
from corpusmill.pretraining.model.runtime import start_tensorflow
from corpusmill.pretraining.model.starting import first_model
from corpusmill.pretraining.model.updates import Updater
from corpusmill.pretraining.model.weights import Model
from corpusmill.pretraining.settings import Updating

STATE = "state.safetensors"


class Pretrainer:
    def __init__(self, job: Job, state: Path | None) -> None:
        self._job, self._ranks = job, start_tensorflow(job)
        self._settings, layout, seed = job.settings(Updating), job.settings(Layout), job.setting("seed")
        pieces = read_pieces(job.input("vocab"))
        self._objective = objective_of(first_model(job, len(pieces)), pieces, job.settings(Masking))
        given = list(map(str, job.inputs("train"))), features(layout), seed
        shares = job.plan["settings"].get("shares")
        self._records = MixedRecords(*given, shares) if shares else Records(*given)
        self._evaluator = Evaluator(self._objective, job.input("dev"), layout, self._ranks)
        self._update = Updater(self._objective, self._settings, self._ranks, seed)
        if state:
            with safe_open(state / STATE, "numpy") as saved:
                for name, variable in self._update.state.items():
                    variable.assign(saved.get_tensor(name))
        else:
            self._ranks.broadcast(list(self._objective.weights.values()))

    def train(self, start: int, end: int) -> Iterator[Update]:
        batches = self._records.batches(self._settings.batch_size, self._ranks, start)
        for step, batch in zip(range(start, end), batches, strict=False):
            words, decisions = self._update(batch, step)
            loss = decisions if self._settings.discriminator_weight else words
            yield Update(step + 1, loss, self._settings.rate(step))

    def validate(self) -> dict[str, float]:
        self._check_ranks_agree()
        sums = np.zeros(4)
        for row in self._evaluator.predictions():
            sums += sum(row["losses"]), row["decision_loss"], len(row["losses"]), row["decisions"]
        sums = np.sum(self._ranks.gather(sums), axis=0)
        words, decisions = (sums[:2] / np.maximum(sums[2:], 1)).tolist()
        if weight := self._settings.discriminator_weight:
            return {"loss": decisions, "generator_loss": words, "joint_loss": words + weight * decisions}
        return {"loss": words}

    def _check_ranks_agree(self) -> None:
        """Only the first rank's weights are saved, so they must be everyone's."""
        digest = hashlib.sha256()
        for weight in self._objective.weights.values():
            digest.update(weight.numpy())
        digests = self._ranks.gather(digest.hexdigest())
        print(f"rank {self._ranks.rank} has weights {digest.hexdigest()[:16]}\n", end="", flush=True)
        if len(set(digests)) > 1:
            raise UserError(
                "The workers' weights have drifted apart, so this leg is not kept. "
                "Run them all on one kind of hardware, and check it for faults."
            )

    def save(self, state: Path) -> None:
        save_file({name: each.numpy() for name, each in self._update.state.items()}, state / STATE)

    def export(self, best: Path) -> None:
        weights = {name: weight.numpy() for name, weight in self._objective.weights.items()}
        vocab, lowercase = self._job.input("vocab"), self._job.settings(Casing).lowercase
        export_model(Model(self._objective.shapes, weights), self._settings.dropout, vocab, lowercase, best)
