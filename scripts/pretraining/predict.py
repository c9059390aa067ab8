"""Predict the masked words of a dev or test corpus."""

from corpusmill.core.files import write_json_lines
from corpusmill.core.job import Job, run
from corpusmill.pretraining.bert import start_tensorflow
from corpusmill.pretraining.data_settings import Layout
from corpusmill.pretraining.evaluation import Evaluator
from corpusmill.pretraining.export import load_model
from corpusmill.pretraining.reader import Records
from corpusmill.pretraining.settings import Architecture


def main(job: Job) -> None:
    start_tensorflow(job)
    model = load_model(job.input("model"), job.settings(Architecture))
    rows = Evaluator(model, job.settings(Layout)).predictions(Records(job.inputs("records")))
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
