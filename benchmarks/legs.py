"""The same updates of the laptop teacher: by corpusmill in legs, and by one unbroken Marian.

Ours is the whole step: launcher, OpusTrainer, a fresh Marian for each leg, checkpoints and receipt. Bare
Marian has the same options, reads and shuffles the TSV itself, and validates and saves as often.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import yaml

from benchmarks.corpora import multi30k
from benchmarks.peers import Timing, timed
from benchmarks.projects import CORPUSMILL, scratch, write_config
from benchmarks.ratios import Ratio
from corpusmill.core.environments.software import interpreter
from corpusmill.core.io.files import fresh_folder, read_json, remove
from corpusmill.core.machine import describe_machine
from corpusmill.core.steps.running import THREAD_VARIABLES
from corpusmill.translation.model.curriculum import unpack
from corpusmill.translation.model.folders import SHARED_VOCAB
from corpusmill.translation.model.options import Lesson, training_options

HOME = "results/translation/m"
PLAN = "results/plans/translation/m/teacher-0/train.json"


def prepare(folder: Path, steps: int, leg_steps: int) -> None:
    corpora = {split: multi30k(split) for split in ("train", "val")}
    model = {"src": "en", "trg": "de", "train": "train", "dev": "val", "device": "cpu"}
    config = {"corpora": corpora, "translation": {"m": model | {"steps": steps, "leg_steps": leg_steps}}}
    write_config(folder, config)
    on_one_thread([str(CORPUSMILL), "run", "data"], folder)


def in_legs(folder: Path) -> Timing:
    remove(folder / "results/checkpoints")
    return on_one_thread(
        [sys.executable, "-P", "-m", "corpusmill.core.launch", PLAN, "--threads", "1"], folder
    )


def bare(folder: Path) -> Timing:
    settings, own = read_json(folder / PLAN)["settings"], fresh_folder(folder / "bare")
    shutil.copyfile(folder / HOME / "data/eval/val.tsv", own / "dev.tsv")
    shutil.copyfile(folder / HOME / "data" / SHARED_VOCAB, own / SHARED_VOCAB)
    lesson = Lesson.model_validate(
        {key: settings[key] for key in settings.keys() & Lesson.model_fields.keys()}
    )
    unpack(folder / HOME / "data/train.tsv.zst", {own / "train.tsv": None}, lesson)
    options = training_options(lesson, [SHARED_VOCAB] * 2)
    options |= {
        "train-sets": ["train.tsv"],
        "shuffle": "data",
        "seed": 1,
        "cpu-threads": 1,
        "keep-best": True,
    }
    options |= dict.fromkeys(("valid-freq", "save-freq", "disp-freq"), f"{settings['leg_steps']}u")
    (own / "options.yml").write_text(yaml.safe_dump(options | {"after": f"{settings['steps']}u"}))
    return on_one_thread(
        [str(interpreter("marian", "cpu")[0]), "-m", "pymarian", "train", "-c", "options.yml"], own
    )


def on_one_thread(command: list[str], folder: Path) -> Timing:
    return timed(command, folder, os.environ | dict.fromkeys(THREAD_VARIABLES, "1"))


def measure(flags: list[str]) -> Iterator[Ratio]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--leg-steps", type=int, default=500, help="default: the laptop preset's")
    parser.add_argument("--rounds", type=int, default=3, help="the two take turns; the median is given")
    arguments = parser.parse_args(flags)

    interpreter("marian", "cpu")  # So that building the environment is not timed.
    with scratch() as folder:
        prepare(folder, arguments.steps, arguments.leg_steps)
        rounds = [(bare(folder), in_legs(folder)) for _ in range(arguments.rounds)]
    print(f"{arguments.steps:,} updates in legs of {arguments.leg_steps:,} on {describe_machine()}")
    for clock, field in (("wall", "seconds"), ("CPU", "cpu_seconds")):
        theirs, ours = ([getattr(each[side], field) for each in rounds] for side in (0, 1))
        ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
        print(
            f"{clock:5} bare Marian {median(theirs):.1f} s, in legs {median(ours):.1f} s: "
            f"{median(ratios):.3f} times ({min(ratios):.3f} to {max(ratios):.3f})"
        )
        yield Ratio(f"{clock} time / bare Marian's", median(ratios), "at most", 1.1)
