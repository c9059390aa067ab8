"""Check that a checkpoint can be trained on, before any trainer starts."""

from dataclasses import asdict

from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.vocabulary_file import read_pieces
from corpusmill.pretraining.model.starting import first_model


def main(job: Job) -> None:
    model = first_model(job, len(read_pieces(job.input("vocab"))))
    write_json(job.output("check"), [asdict(shape) for shape in model.shapes])
    job.count(parameters=sum(weight.size for weight in model.weights.values()))


if __name__ == "__main__":
    run(main)
