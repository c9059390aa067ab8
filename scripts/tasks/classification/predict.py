"""Label a dev or test corpus."""

from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.pretrained.runtime import start_torch
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.carried import carrying
from corpusmill.tasks.classification.model import Classifier
from corpusmill.tasks.classification.settings import Labelling


def main(job: Job) -> None:
    examples = list(read_json_lines(job.input("examples")))
    classifier = Classifier(model_folder(job), job.settings(Labelling), start_torch(job), trained=True)
    encoded = classifier.encode(examples)
    if cut := sum(any(row.was_cut for row in rows) for rows in encoded):
        job.say(f"{cut:,} of {len(examples):,} examples are cut to `seq_length`, {job.setting('seq_length')}")
    labels = classifier.predict(encoded)
    if job.rank == 0:
        rows = (
            carrying({}, example, ["prediction"]) | {"prediction": label}
            for example, label in zip(examples, labels, strict=True)
        )
        job.count(cut=cut, predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
