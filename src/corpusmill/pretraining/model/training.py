"""A leg of pretraining."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import Update
from corpusmill.pretraining.choosing import Choosing
from corpusmill.pretraining.data.settings import Casing, Layout, LongPhase, Masking
from corpusmill.pretraining.data.vocabulary_file import read_pieces
from corpusmill.pretraining.dataset.mixed import MixedRecords
from corpusmill.pretraining.dataset.reader import Records
from corpusmill.pretraining.evaluate.evaluation import Evaluator, features
from corpusmill.pretraining.evaluate.validation import dev_metrics, totals
from corpusmill.pretraining.model.export import export_model
from corpusmill.pretraining.model.objectives import objective_of
from corpusmill.pretraining.model.runtime import (
    compute_capability,
    start_tensorflow,
    tensor_float_32,
    within_memory,
)
from corpusmill.pretraining.model.starting import first_model, start_folder
from corpusmill.pretraining.model.updates import Updater
from corpusmill.pretraining.model.weights import Model
from corpusmill.pretraining.settings import Updating

STATE = "state.safetensors"


class Phase(NamedTuple):
    start: int
    """The updates before it."""
    records: Records
    longer: float
    """Its records' length, over `max_seq_length`."""


class Pretrainer:
    def __init__(self, job: Job, state: Path | None) -> None:
        self._job, self._ranks = job, start_tensorflow(job)
        self._settings = job.settings(Updating).on_card(compute_capability())
        if job.on_gpu:
            job.say(f"training in {self._settings.precision}")
        self._phases, pieces = list(_phases(job)), read_pieces(job.input("vocab"))
        with within_memory(
            "for the weights and the optimizer", "Lower `hidden_size`, or take a smaller model"
        ):
            self._objective = objective_of(first_model(job, len(pieces)), pieces, job.settings(Masking))
            self._update = Updater(
                self._objective, self._settings, self._ranks, job.setting("seed"), start_folder(job)
            )
        self._evaluator = Evaluator(self._objective, job.input("dev"), job.settings(Layout), self._ranks)
        if state:
            with safe_open(state / STATE, "numpy") as saved:
                # Under `auto`, another card may have saved it, without float16's loss scale.
                for name in self._update.state.keys() & saved.keys():
                    self._update.state[name].assign(saved.get_tensor(name))
        else:
            self._ranks.broadcast(list(self._objective.weights.values()))

    def train(self, start: int, end: int) -> Iterator[Update]:
        ends = [*(phase.start for phase in self._phases[1:]), end]
        for phase, phase_end in zip(self._phases, ends, strict=True):
            if steps := range(max(start, phase.start), min(end, phase_end)):
                yield from self._updates(phase, steps)

    def rehearse(self, updates: int) -> Iterator[Update]:
        """A phase's records are all padded to one shape, so any batch of the last is the hardest."""
        return self._updates(self._phases[-1]._replace(start=0), range(updates))

    def _updates(self, phase: Phase, steps: range) -> Iterator[Update]:
        settings = self._settings
        batches = phase.records.batches(settings.batch_size, self._ranks, steps.start - phase.start)
        for step, batch in zip(steps, batches, strict=False):
            with (
                within_memory(f"in update {step + 1:,}", _less_memory(settings, phase)),
                tensor_float_32(settings.precision == "tf32"),
            ):
                words, decisions = self._update(batch, step, phase.longer)
            yield Update(step + 1, decisions if settings.discriminator_weight else words, settings.rate(step))

    def validate(self) -> dict[str, float]:
        self._check_ranks_agree()
        sums = np.sum(self._ranks.gather(totals(self._evaluator.predictions())), axis=0)
        return dev_metrics(sums, self._job.settings(Choosing), self._settings.discriminator_weight)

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
        model = Model(self._objective.shapes, weights)
        export_model(model, self._settings.dropout, vocab, lowercase, best, start_folder(self._job))


def _phases(job: Job) -> Iterator[Phase]:
    def records(name: str, layout: Layout) -> Records:
        given = list(map(str, job.inputs(name))), features(layout), job.setting("seed")
        shares = job.plan["settings"].get("shares")
        return MixedRecords(*given, shares) if shares else Records(*given)

    short, long = job.settings(Layout), job.settings(LongPhase)
    yield Phase(0, records("train", short), 1)
    if (start := long.short_steps(job.setting("decay_steps"))) is not None:
        layout = long.lengthened(short)
        yield Phase(start, records("long", layout), layout.max_seq_length / short.max_seq_length)


def _less_memory(settings: Updating, phase: Phase) -> str:
    if (size := settings.micro_batch_size) is None:
        return "Set `micro_batch_size`, to accumulate each batch in pieces"
    if size > phase.longer:
        return f"Lower `micro_batch_size`, which is {size}"
    return f"It took one record at a time, so lower `{'long' if phase.longer > 1 else 'max'}_seq_length`"
