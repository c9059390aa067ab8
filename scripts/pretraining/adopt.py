"""Publish the model to start from as it is, so that it is scored and used like a trained one."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.settings import Casing
from corpusmill.pretraining.data.vocabulary_file import read_pieces
from corpusmill.pretraining.model.export import export_model
from corpusmill.pretraining.model.starting import first_model, note_start, start_folder


def main(job: Job) -> None:
    note_start(job)
    vocab, dropout = job.input("vocab"), job.plan["settings"].get("dropout")
    model, lowercase = first_model(job, len(read_pieces(vocab))), job.settings(Casing).lowercase
    export_model(model, dropout, vocab, lowercase, job.output("best"), start_folder(job))


if __name__ == "__main__":
    run(main)
