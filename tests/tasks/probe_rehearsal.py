"""A step's script: the shapes that a trainer's updates and its rehearsal encode, and a lack of memory."""

import torch

from corpusmill.core.errors import UserError
from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import write_json
from corpusmill.core.pretrained.rows import Rows
from corpusmill.core.pretrained.tuner import Tuner
from corpusmill.core.steps.job import run
from corpusmill.tasks.classification.model import Classifier
from corpusmill.tasks.classification.settings import LabelTuning
from corpusmill.tasks.retrieval.objective import Retriever
from corpusmill.tasks.retrieval.settings import ClozeContrast, NegativeContrast


def main(job):
    kind = {"ICT": ClozeContrast, "RET-FINETUNE-NQ": NegativeContrast}.get(job.setting("task"), LabelTuning)
    settings, folder, train = job.settings(kind), model_folder(job), Rows(job.input("train"))

    def open_objective(runtime):
        if kind is LabelTuning:
            return Classifier(folder, settings, runtime, trained=False)
        return Retriever(folder, settings, runtime)

    trainer, seen, shapes = Tuner(job, settings, open_objective, train, None), {"exhausted": []}, []
    network = trainer._objective.network
    tables = [each for name, each in network.named_modules() if name.endswith("word_embeddings")]
    for table in tables:
        table.register_forward_pre_hook(lambda _, ids: shapes.append(list(ids[0].shape)))
    epoch = -(-len(train) // settings.batch_size)
    for name, updates in (("rehearsal", trainer.rehearse(2)), ("training", trainer.train(0, 2 * epoch))):
        seen[name] = {}
        for update in updates:
            seen[name][update.step] = shapes.copy()
            shapes.clear()

    def exhaust(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    tables[0].register_forward_pre_hook(exhaust)
    for attempt in (lambda: next(trainer.rehearse(1)), trainer.validate):
        try:
            attempt()
        except UserError as error:
            seen["exhausted"].append(str(error))
    if job.rank == 0:
        write_json(job.output("seen"), seen)


run(main)
