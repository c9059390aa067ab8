"""Write the training and dev pairs in the form that fine-tuning reads."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.translation.data.shards import read_text
from corpusmill.translation.evaluate.decoding import read_plain


def main(job: Job) -> None:
    for name, lines in (("train", read_text(job.input("pairs"))), ("dev", read_plain(job.input("dev")))):
        pairs = (line.split("\t") for line in lines)
        write_json_lines(job.output(name), ({"source": pair[0], "target": pair[1]} for pair in pairs))


if __name__ == "__main__":
    run(main)
