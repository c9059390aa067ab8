"""The one training loop: resume, train a leg, validate, commit, stop, publish."""

import math
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import describe
from corpusmill.core.io.disks import require_room
from corpusmill.core.settings import Training
from corpusmill.core.steps.job import Job
from corpusmill.core.training import checkpoints
from corpusmill.core.training.checkpoints import Checkpoint, Leg
from corpusmill.core.training.keys import key_of
from corpusmill.core.training.progress import Progress
from corpusmill.core.training.rehearsal import TRIAL, rehearse

# A leg whose mean loss is this many times the untrained model's has diverged.
DIVERGED_FACTOR = 10


class Update(NamedTuple):
    step: int
    """Updates done so far."""
    loss: float
    learning_rate: float


class Trainer(Protocol):
    """What a family supplies. Its result may depend on the seed and the step, never on when it was opened.

    Every worker trains and validates, and all must get the same figures. The first alone saves and exports.
    """

    def train(self, start: int, end: int) -> Iterator[Update]: ...

    def rehearse(self, updates: int) -> Iterator[Update]:
        """On the batch that needs the most memory. `train` may follow, from step 0."""

    def validate(self) -> dict[str, float]: ...

    def save(self, state: Path) -> None: ...

    def export(self, best: Path) -> None: ...


@dataclass(frozen=True)
class Goal:
    metric: str
    higher_is_better: bool

    def _costs(self, legs: Sequence[Leg]) -> list[float]:
        return [
            -leg.metrics[self.metric] if self.higher_is_better else leg.metrics[self.metric] for leg in legs
        ]

    def best(self, legs: Sequence[Leg]) -> int:
        """The index of the best leg; of equals the latest, since WER and BLEU stay flat as a model learns."""
        costs = self._costs(legs)
        return min(reversed(range(len(costs))), key=costs.__getitem__)

    def stalled(self, legs: Sequence[Leg]) -> int:
        """The legs since the metric last improved."""
        costs = self._costs(legs)
        return len(costs) - 1 - costs.index(min(costs)) if costs else 0


@dataclass(frozen=True)
class Course:
    """Where the legs of a run end, and when it stops."""

    goal: Goal
    steps: int
    leg_steps: int
    patience: int | None

    def next_end(self, legs: Sequence[Leg]) -> int | None:
        """The step at which the leg after `legs` ends; None if training is over."""
        done = legs[-1].step if legs else 0
        if done >= self.steps or (self.patience is not None and self.goal.stalled(legs) >= self.patience):
            return None
        return min(done + self.leg_steps, self.steps)

    def usable(self, checkpoint: Checkpoint) -> tuple[Leg, ...]:
        """The legs that this run can take from a checkpoint, which other `steps` or `patience` may have made.

        A checkpoint that left this course, by a short leg or by running on, cannot be resumed, and nor can
        one without a state. It still serves if this run ends within it and had already met its best model.
        """
        legs = checkpoint.legs
        for index, leg in enumerate(legs):
            end = self.next_end(legs[:index])
            if leg.step != end:
                return legs[:index] if end is None and self.goal.best(legs) < index else ()
        return legs if checkpoint.has_state or self.next_end(legs) is None else ()


def training_key(job: Job) -> str:
    return key_of(job.plan, job.input_digests, job.results)


def train_in_legs(
    job: Job,
    goal: Goal,
    open_trainer: Callable[[Path | None], Trainer],
    steps: int | None = None,
    hardest_after: int | None = None,
) -> None:
    """Train to the end and write the job's `best` output.

    `open_trainer` gets the state to resume from, and is called only if a leg is left to train.
    `steps` stands in for the setting of that name.
    From update `hardest_after` on, every batch is the hardest.
    """
    settings = job.settings(Training)
    steps = steps or settings.steps
    assert steps is not None
    course = Course(goal, steps, settings.leg_steps, settings.patience)
    if job.plan["settings"].get(TRIAL):
        rehearse(
            job, course, open_trainer, steps - min(steps, steps if hardest_after is None else hardest_after)
        )
        return
    key = training_key(job)
    folder = job.results.checkpoints(job.name) / key
    checkpoint, legs = _resume(job, folder, course)
    progress = Progress(job, steps, folder)
    _record(progress, goal, legs)

    trainer = None
    while (end := course.next_end(legs)) is not None:
        trainer = trainer or open_trainer(checkpoint.state if checkpoint else None)
        pending = checkpoints.begin(folder) if job.rank == 0 else None
        legs = (*legs, _train_leg(job, trainer, progress, legs, end))
        if pending is None:
            continue
        checkpoint = _commit(job, trainer, goal, pending, checkpoint, legs)
        _record(progress, goal, legs := checkpoint.legs)
        scores = "  ".join(f"{name} {value:.4g}" for name, value in legs[-1].metrics.items())
        news = "" if goal.stalled(legs) else "  (new best)"
        job.say(f"leg {len(legs)} committed at step {end}: dev {scores}{news}")

    if job.rank > 0:
        return
    assert checkpoint is not None
    best = legs[goal.best(legs)]
    if legs[-1].step < steps:
        job.say(f"stopped early: no better {goal.metric} in {settings.patience} legs")
    job.say(f"publishing the model of step {best.step}: dev {goal.metric} {best.metrics[goal.metric]:.4g}")
    shutil.copytree(checkpoint.best, job.output("best"), copy_function=shutil.copyfile)
    job.count(steps=legs[-1].step)
    job.report.update(key=key, best_by=goal.metric, best_step=best.step, legs=[asdict(leg) for leg in legs])


def _resume(job: Job, folder: Path, course: Course) -> tuple[Checkpoint | None, tuple[Leg, ...]]:
    found = [(course.usable(each), each) for each in checkpoints.read_checkpoints(folder, job.say)]
    for legs, checkpoint in sorted(found, key=lambda pair: -len(pair[0])):
        if not legs:
            break
        if checkpoint.is_whole():
            job.say(f"found {len(legs)} finished legs, up to step {legs[-1].step}")
            return checkpoint, legs
        job.say(f"{checkpoint.folder.name} is damaged, and is passed over")
    return None, ()


def _train_leg(job: Job, trainer: Trainer, progress: Progress, earlier: Sequence[Leg], end: int) -> Leg:
    """Its state's digest is filled in when it is committed."""
    started = time.monotonic()
    losses = []
    for update in trainer.train(earlier[-1].step if earlier else 0, end):
        if not math.isfinite(update.loss):
            raise _diverged(f"the loss is {update.loss} at step {update.step}")
        losses.append(update.loss)
        progress.update(*update, ends_leg=update.step == end)
    loss = sum(losses) / len(losses)
    untrained = earlier[0].first_loss if earlier else losses[0]
    if loss > DIVERGED_FACTOR * max(untrained, 1):
        raise _diverged(f"the loss began at {untrained:.4g}, and averaged {loss:.4g} up to step {end}")
    metrics = trainer.validate()
    if not all(map(math.isfinite, metrics.values())):
        raise _diverged(f"validation at step {end} gave {metrics}")
    return Leg(end, losses[0], loss, metrics, "", round(time.monotonic() - started, 2), job.ran_on)


def _commit(
    job: Job, trainer: Trainer, goal: Goal, pending: Path, last: Checkpoint | None, legs: Sequence[Leg]
) -> Checkpoint:
    trainer.save(pending / "state")
    legs = (*legs[:-1], replace(legs[-1], state_sha256=describe(pending / "state")["sha256"]))
    if last and goal.best(legs) < len(legs) - 1:
        checkpoints.carry_over(last.best, pending / "best")
    else:
        trainer.export(pending / "best")
    require_room(job.scratch, pending)
    job.require_steady_inputs()
    return checkpoints.finish(pending, legs)


def _record(progress: Progress, goal: Goal, legs: Sequence[Leg]) -> None:
    progress.reach(legs, goal.metric, legs[goal.best(legs)] if legs else None)


def _diverged(symptom: str) -> UserError:
    return UserError(f"Training diverged: {symptom}. Lower `learning_rate`, or raise `warmup_steps`.")
