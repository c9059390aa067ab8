"""Run in a backend's environment: what `corpusmill trial` asks of the trainer of a finished step."""

import json
import os
import sys
from pathlib import Path

from corpusmill.core.steps.job import Job
from corpusmill.core.steps.step import Results
from corpusmill.speech.model.training import JasperTrainer

results, scratch = Results(Path(sys.argv[1])), Path(sys.argv[2])
plan = json.loads(results.plan("speech/m/train").read_text())
trainer = JasperTrainer(
    Job(plan | {"workers": 1}, results, {}, {"threads": 1, "device": "cpu"}, Path(os.devnull)), None
)
differentiate, sizes = trainer._backend.differentiate, []


def watched(batches, scale):
    sizes.append([batch.features.size for batch in batches])
    return differentiate(batches, scale)


trainer._backend.differentiate = watched
rehearsed, metrics = list(trainer.rehearse(3)), trainer.validate()
trainer.save(scratch)
trainer.export(scratch)
list(trainer.train(0, 40))
print(json.dumps({"rehearsed": rehearsed, "metrics": metrics, "sizes": sizes}))
