"""OpusTrainer as a library: the lines of each leg, and a position that can be committed."""

import random
import shutil
from dataclasses import astuple, replace
from itertools import islice
from pathlib import Path

from opustrainer.trainer import CurriculumLoader, DatasetState, EpochTrackerState, Trainer, TrainerState

from corpusmill.core.compression import open_zst
from corpusmill.core.files import read_json, write_json
from corpusmill.core.randomness import derive_seed

POSITION = "opustrainer.json"


class Feeder:
    """Kept alive across legs, since OpusTrainer shuffles the whole corpus again at each restore."""

    def __init__(self, pairs: Path, scratch: Path, seed: int, batch_size: int, state: Path | None) -> None:
        # OpusTrainer cannot read zst.
        with open_zst(pairs) as packed, (scratch / "original.tsv").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        curriculum = {
            "datasets": {"original": "original.tsv"},
            "stages": ["train"],
            "train": ["original 1.0", "until original inf"],
            # It adds one per epoch, so neighbouring seeds would share their shuffles.
            "seed": derive_seed(seed, "opustrainer"),
            "num_fields": 2,
        }
        self._seed = seed
        self._trainer = Trainer(
            CurriculumLoader().load(curriculum, basepath=str(scratch)), tmpdir=str(scratch)
        )
        if state:
            self._restore(state / POSITION)
        self._batches = self._trainer.run(batch_size=batch_size)

    def write_leg(self, start: int, end: int, destination: Path) -> None:
        random.seed(derive_seed(self._seed, "feed", start))  # OpusTrainer draws from the global generator.
        with destination.open("w", encoding="utf-8", newline="\n") as lines:
            for batch in islice(self._batches, end - start):
                lines.writelines(batch)

    def save(self, state: Path) -> None:
        now = self._trainer.state()
        datasets = {
            # At a dataset's end OpusTrainer has moved to the next epoch but not yet reset its line.
            # Restoring that would skip an epoch.
            name: astuple(replace(place, line=0) if self._between_epochs(name) else place)
            for name, place in now.datasets.items()
        }
        position = {"stage": now.stage, "tracker": astuple(now.epoch_tracker_state), "datasets": datasets}
        write_json(state / POSITION, position)

    def _between_epochs(self, dataset: str) -> bool:
        file = self._trainer.readers[dataset]._fh
        return file is None or bool(file.closed)

    def _restore(self, path: Path) -> None:
        position = read_json(path)
        datasets = {name: DatasetState(*place) for name, place in position["datasets"].items()}
        tracker = EpochTrackerState(*position["tracker"])
        self._trainer.restore(TrainerState(position["stage"], random.getstate(), tracker, datasets))
