"""Predict the masked words of a dev or test corpus, and its sentence pairs or replaced tokens."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.settings import Layout, Masking
from corpusmill.pretraining.data.vocabulary_file import read_pieces
from corpusmill.pretraining.evaluate.evaluation import Evaluator
from corpusmill.pretraining.model.objectives import objective_of
from corpusmill.pretraining.model.pretrained import read_export
from corpusmill.pretraining.model.runtime import start_tensorflow


def main(job: Job) -> None:
    ranks, layout, best = start_tensorflow(job), job.settings(Layout), job.input("model")
    model = read_export(best, layout.model_type)
    pieces = read_pieces(best / "vocab.txt") if layout.model_type == "electra" else []
    objective = objective_of(model, pieces, job.settings(Masking))
    rows = Evaluator(objective, job.input("records"), layout, ranks).predictions()
    if (found := model.shapes[0].model_type) != layout.model_type:  # The scorer's plan cannot know of it.
        rows = (row | {"model_type": found} for row in rows)
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
