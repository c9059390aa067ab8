"""Print the batches of a project's teacher: those that it rehearses, and those that it trains on.

With a build's folder, it only rehearses, as if on a GPU.
"""

import io
import json
import re
import sys
from contextlib import closing, redirect_stdout
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

from corpusmill.core.steps.job import Job
from corpusmill.core.steps.step import Results
from corpusmill.translation.model.options import Lesson
from corpusmill.translation.model.training import MarianTrainer

project, build = Path(sys.argv[1]), sys.argv[2:]
plan = json.loads((project / "plan.json").read_text())
# With this cost, Marian logs each batch's target pieces.
plan["settings"] |= {"marian_options": {"cost-type": "ce-sum"}, "marian_dir": next(iter(build), None)}
ran_on = {"threads": 1, "device": "gpu" if build else "cpu"}
job = Job(plan, Results(project / "results"), {}, ran_on, project / "console")


def numbers(pattern, log):
    return [int(number.replace(",", "")) for number in re.findall(pattern, log)]


def batches(updates):
    with redirect_stdout(io.StringIO()) as printed:
        steps = [update.step for update in updates]
    log = printed.getvalue()
    pairs = [after - before for before, after in pairwise([0, *numbers(r"Sen\. ([\d,]+) : Cost", log)])]
    return steps, list(zip(pairs, numbers(r" @ ([\d,]+)", log), strict=True)), log


with closing(MarianTrainer(job, job.settings(Lesson), None)) as trainer:
    seen = dict(zip(("steps", "rehearsed", "log"), batches(trainer.rehearse(2)), strict=True))
    state, best = Path(mkdtemp(dir=project)), Path(mkdtemp(dir=project))
    trainer.save(state)
    trainer.export(best)
    seen["written"] = [len(trainer.validate()), len([*state.iterdir()]), len([*best.iterdir()])]
seen["fitted"] = next(iter(numbers(r"Typical MB size is ([\d,]+)", seen["log"])), None)
if not build:
    with closing(MarianTrainer(job, job.settings(Lesson), None)) as trainer:
        seen["trained"] = batches(trainer.train(0, 3))[1]
print(json.dumps(seen))
