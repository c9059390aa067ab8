"""Label a dev or test corpus."""

from corpusmill.core.files import read_json_lines, write_json_lines
from corpusmill.core.job import Job, run
from corpusmill.tasks.classifier import Classifier, start_torch
from corpusmill.tasks.settings import Evaluation


def main(job: Job) -> None:
    settings = job.settings(Evaluation)
    examples = list(read_json_lines(job.input("examples")))
    classifier = Classifier(job.input("model"), settings.seq_length, start_torch(job))
    labels = classifier.predict(examples, settings.eval_micro_batch_size)
    rows = (example | {"prediction": label} for example, label in zip(examples, labels, strict=True))
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
