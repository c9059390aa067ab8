"""A leg of translation training: a fresh Marian reads the leg's lines, validates at their end, and saves."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.files import fresh_folder
from corpusmill.core.job import Job
from corpusmill.core.legs import Goal, Update
from corpusmill.core.randomness import derive_seed
from corpusmill.translation.feeder import Feeder
from corpusmill.translation.marian import VOCAB, device_options, run_marian
from corpusmill.translation.settings import Teacher

METRICS = ("chrf", "ce-mean-words", "bleu-detok")
STATE_FILES = ("model.npz", "model.npz.optimizer.npz", "model.npz.progress.yml")
UPDATE = re.compile(r"Up\. (\d+) : Sen\. [\d,]+ : Cost (\S+) .* L\.r\. (\S+)")
VALIDATION = re.compile(r"\[valid\] Ep\. \S+ : Up\. \d+ : (\S+) : (\S+) :")
NEVER = "1000000000u"


def goal(settings: Teacher) -> Goal:
    return Goal(settings.best_model_metric, higher_is_better=settings.best_model_metric != "ce-mean-words")


def _options(settings: Teacher) -> dict[str, Any]:
    return {
        "type": "transformer",
        "enc-depth": settings.encoder_layers,
        "dec-depth": settings.decoder_layers,
        "dim-emb": settings.dim,
        "transformer-dim-ffn": settings.ffn_dim,
        "transformer-heads": settings.heads,
        "transformer-ffn-activation": "relu",
        "transformer-dropout": settings.dropout,
        "tied-embeddings-all": True,
        "model": "model.npz",
        "vocabs": [VOCAB, VOCAB],
        "tsv": True,
        "tsv-fields": 2,
        "train-sets": ["stdin"],
        "shuffle": "batches",
        "no-restore-corpus": True,
        "mini-batch": settings.batch_size,
        "maxi-batch": 100,
        # Without cropping Marian would skip long pairs silently, and the leg would end early.
        "max-length": settings.max_length,
        "max-length-crop": True,
        "sync-sgd": True,
        "cost-type": "ce-mean-words",
        "label-smoothing": settings.label_smoothing,
        "exponential-smoothing": settings.exponential_smoothing,
        "optimizer-params": [0.9, 0.98, 1e-9],
        "learn-rate": settings.learning_rate,
        "lr-warmup": str(settings.warmup_steps),
        "lr-decay-inv-sqrt": [str(settings.inverse_sqrt_steps)],
        "clip-norm": settings.clip_norm,
        "workspace": settings.workspace,
        "valid-sets": ["dev.tsv"],
        "valid-metrics": sorted(METRICS, key=lambda metric: metric != settings.best_model_metric),
        "valid-mini-batch": 32,
        "valid-max-length": 2 * settings.max_length,
        "beam-size": settings.valid_beam_size,
        "normalize": 1,
        "max-length-factor": 2,
        "quiet-translation": True,
        # The shared loop decides when to stop. The end of the input validates and saves, once.
        "early-stopping": 1_000_000_000,
        "valid-freq": NEVER,
        "save-freq": NEVER,
        "overwrite": True,
        "disp-freq": "1u",
        "lr-report": True,
    }


class MarianTrainer:
    def __init__(self, job: Job, settings: Teacher, state: Path | None) -> None:
        self._settings = settings
        self._seed = job.setting("seed")
        self._options = _options(settings) | device_options(job)
        self._folder = fresh_folder(job.scratch / "marian")
        self._metrics: dict[str, float] = {}
        shutil.copyfile(job.input("vocab"), self._folder / VOCAB)
        shutil.copyfile(job.input("dev"), self._folder / "dev.tsv")
        if state:
            _copy_state(state, self._folder)
        self._feeder = Feeder(job.input("train"), job.scratch, self._seed, settings.batch_size, state)

    def train(self, start: int, end: int) -> Iterator[Update]:
        lines = self._folder / "leg.tsv"
        self._feeder.write_leg(start, end, lines)
        options = self._options | {"seed": derive_seed(self._seed, "marian", start)}
        self._metrics, step = {}, start
        for line in run_marian("train", options, self._folder, lines):
            if update := UPDATE.search(line):
                step = int(update[1])
                yield Update(step, float(update[2]), float(update[3]))
            elif validation := VALIDATION.search(line):
                self._metrics[validation[1]] = float(validation[2])
        if step != end or set(self._metrics) != set(METRICS):
            raise UserError(f"Marian was to train up to update {end} and validate, but stopped at {step}.")

    def validate(self) -> dict[str, float]:
        return self._metrics

    def save(self, state: Path) -> None:
        _copy_state(self._folder, state)
        self._feeder.save(state)

    def export(self, best: Path) -> None:
        name = f"final.model.npz.best-{self._settings.best_model_metric}.npz"
        shutil.copyfile(self._folder / "model.npz", best / name)
        shutil.copyfile(self._folder / VOCAB, best / VOCAB)
        decoder = {
            "relative-paths": True,
            "models": [name],
            "vocabs": [VOCAB, VOCAB],
            "beam-size": 4,
            "normalize": 1,
            "mini-batch": 16,
            "maxi-batch": 100,
            "maxi-batch-sort": "src",
            # Marian would otherwise skip a long line, and every later translation would be out of place.
            "max-length-crop": True,
        }
        (best / f"{name}.decoder.yml").write_text(yaml.safe_dump(decoder), encoding="utf-8")


def _copy_state(source: Path, destination: Path) -> None:
    for name in STATE_FILES:
        shutil.copyfile(source / name, destination / name)
