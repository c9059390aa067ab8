"""A leg of translation training: a fresh Marian reads the leg's lines, validates at their end, and saves."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import repeat, zip_longest
from pathlib import Path
from typing import Any

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import fresh_folder, read_json, write_text
from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import Goal, Update, train_in_legs, training_key
from corpusmill.core.training.randomness import derive_seed
from corpusmill.translation.evaluate.validating import dev_score
from corpusmill.translation.model.curriculum import originals, reversed_pair, unpack
from corpusmill.translation.model.faults import NcclFault
from corpusmill.translation.model.feeder import Feeder
from corpusmill.translation.model.folders import (
    CURRICULUM,
    LOG,
    copy_vocabs,
    vocabs_of,
    weights_name,
    weights_of,
    write_decoder,
)
from corpusmill.translation.model.marian import Input, Marian
from corpusmill.translation.model.options import METRICS, Lesson, pool_size, training_options
from corpusmill.translation.roles import BY_SACREBLEU

STATE_FILES = ("model.npz", "model.npz.optimizer.npz", "model.npz.progress.yml")
DEV_TRANSLATIONS = "dev.out"
UPDATE = re.compile(r"Up\. (\d+) : Sen\. ([\d,]+) : Cost (\S+) .* L\.r\. (\S+)")
VALIDATION = re.compile(r"\[valid\] Ep\. \S+ : Up\. \d+ : (\S+) : (\S+) :")
UPDATES_BETWEEN_LOG_LINES = 100
# Enough for a fitted batch of the longest pairs. A whole pool of them would take more memory than text does.
MOST_REHEARSED_THOUSANDS = 20


def train(job: Job) -> None:
    lesson, sizes = job.settings(Lesson), _sizes(job)
    if len(sizes) > len(lesson.shares):  # What the teachers made of `mono_src` has the share of its size.
        mono = sizes[-1] / sum(sizes)
        lesson = lesson.model_copy(
            update={"shares": [*(share * (1 - mono) for share in lesson.shares), mono]}
        )
    goal = Goal(lesson.best_model_metric, higher_is_better=lesson.best_model_metric != "ce-mean-words")
    with ExitStack() as opened:
        train_in_legs(
            job, goal, lambda state: opened.enter_context(closing(MarianTrainer(job, lesson, state)))
        )


def _sizes(job: Job) -> list[int]:
    return read_json(job.input("sizes")) if job.inputs("sizes") else []


def longest_pair(lesson: Lesson) -> str:
    """In any vocabulary each word is at least a piece, and Marian cuts off the rest."""
    fields = [" ".join("a" * lesson.max_length)] * 2
    if lesson.guided_alignment:
        fields.append(" ".join(f"{place}-{place}" for place in range(lesson.max_length - 1)))
    return "\t".join(fields) + "\n"


class MarianTrainer:
    def __init__(self, job: Job, lesson: Lesson, state: Path | None) -> None:
        self._lesson, self._marian = lesson, Marian.of(job)
        self._seed, self._steps, self._leg_steps = map(job.setting, ("seed", "steps", "leg_steps"))
        self._folder = folder = fresh_folder(job.scratch / "marian")
        self._vocabs = copy_vocabs(vocabs_of(job.inputs("vocabs")), lesson.languages, folder)
        self._options = training_options(lesson, self._vocabs, len(self._marian.gpus), self._marian.threads)
        if lesson.best_model_metric in BY_SACREBLEU:
            self._options["valid-translation-output"] = DEV_TRANSLATIONS
        self._say, self._pairs, self._about = job.say, 0, job.inputs("about")
        self._metrics: dict[str, float] = {}
        self._log: list[str] = []

        dev = job.input("dev").read_bytes().decode().split("\n")[:-1]
        dev = [reversed_pair(line, lesson.tags) for line in dev] if lesson.reverse else dev
        write_text(folder / "dev.tsv", "\n".join(dev) + "\n")
        files = (folder / f"{name}.tsv" for name in originals(lesson))
        unpack(job.input("original"), dict(zip_longest(files, _sizes(job))), lesson)
        for text in job.inputs("backtranslated"):
            unpack(text, {folder / "backtranslated.tsv": None}, lesson)
        if state:
            _copy_state(state, folder)
        self._starts_from = list(map(weights_of, job.inputs("start")))
        self._feeder = Feeder(lesson, self._vocabs, self._seed, folder, state, processes=job.threads - 1)
        self._notes = job.results.checkpoints(job.name) / training_key(job)
        write_text(self._notes / CURRICULUM, yaml.safe_dump(self._feeder.curriculum, sort_keys=False))

    def train(self, start: int, end: int) -> Iterator[Update]:
        return (self._train_fitted if self._lesson.batch_size == "fit" else self._train_counted)(start, end)

    def rehearse(self, updates: int) -> Iterator[Update]:
        """On pairs that have `max_length` pieces on both sides."""
        # Shuffled, the short batch that ends a pool might come first.
        options: dict[str, Any] = {"after-batches": updates, "shuffle": "none"}
        most = MOST_REHEARSED_THOUSANDS if self._lesson.batch_size == "fit" else 1
        options["maxi-batch"] = min(most, int(self._options["maxi-batch"]))
        return self._run(0, updates, options, lambda: repeat(longest_pair(self._lesson).encode()))

    def _train_counted(self, start: int, end: int) -> Iterator[Update]:
        lines = self._feeder.take(start, end)
        for update in self._run(start, end, {}, lambda: lines):
            # Not before Marian runs: a process that the feeder forked meanwhile would hold its pipes open.
            if end < self._steps:
                self._feeder.prepare(end, min(end + self._leg_steps, self._steps))
            yield update

    def _train_fitted(self, start: int, end: int) -> Iterator[Update]:
        """Only Marian knows how many pairs the leg takes, and its log tells which pools it has begun."""
        size, begun = pool_size(self._options), 0
        for update in self._run(start, end, {"after-batches": end}, lambda: self._feeder.stream(size)):
            while begun * size < self._pairs:
                self._feeder.use_pool()
                begun += 1
            yield update

    def _run(
        self, start: int, end: int, more: Mapping[str, Any], lines: Callable[[], Input]
    ) -> Iterator[Update]:
        if start == 0:  # Marian would go on from what a rehearsal has left.
            for file in self._folder.glob("model.npz*"):
                file.unlink()
            for weights in self._starts_from:
                shutil.copyfile(weights, self._folder / "model.npz")
        try:
            yield from self._run_once(start, end, more, lines())
        except NcclFault as fault:
            if self._pairs or self._options.get("no-nccl"):
                raise
            self._say(f"NCCL does not work here, so the GPUs do without it, which is slower. {fault.cause}")
            self._options["no-nccl"] = True
            yield from self._run_once(start, end, more, lines())

    def _run_once(self, start: int, end: int, more: Mapping[str, Any], lines: Input) -> Iterator[Update]:
        options = {**self._options, **more, "seed": derive_seed(self._seed, "marian", start)}
        self._metrics, self._log, self._pairs, step = {}, [], 0, start
        for line in self._marian.run("train", options, self._folder, lines):
            if update := UPDATE.search(line):
                step, self._pairs = int(update[1]), int(update[2].replace(",", ""))
                yield Update(step, float(update[3]), float(update[4]))
            elif validation := VALIDATION.search(line):
                self._metrics[validation[1]] = float(validation[2])
            if not update or step == end or step % UPDATES_BETWEEN_LOG_LINES == 0:
                self._log.append(line)
        if step != end or set(self._metrics) != set(METRICS):
            raise UserError(f"Marian was to train up to update {end} and validate, but stopped at {step}.")

    def validate(self) -> dict[str, float]:
        if (metric := self._lesson.best_model_metric) not in BY_SACREBLEU:
            return self._metrics
        files = self._folder / "dev.tsv", self._folder / DEV_TRANSLATIONS
        return self._metrics | {metric: dev_score(metric, self._lesson.languages[1], *files, self._about)}

    def save(self, state: Path) -> None:
        _copy_state(self._folder, state)
        self._feeder.save(state)
        with (self._notes / LOG).open("a", encoding="utf-8") as log:
            log.writelines(self._log)

    def export(self, best: Path) -> None:
        weights = weights_name(self._lesson.best_model_metric)
        shutil.copyfile(self._folder / "model.npz", best / weights)
        for name in self._vocabs:
            shutil.copyfile(self._folder / name, best / name)
        write_decoder(
            best, weights, self._vocabs, {"beam-size": 1} if self._lesson.architecture == "ssru" else {}
        )

    def close(self) -> None:
        self._feeder.close()


def _copy_state(source: Path, destination: Path) -> None:
    for name in STATE_FILES:
        shutil.copyfile(source / name, destination / name)
