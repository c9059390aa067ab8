"""Write the training and dev pairs in the form that fine-tuning reads."""

from collections.abc import Iterable, Iterator
from typing import Any

from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.further_references import FURTHER
from corpusmill.translation.data.shards import read_text
from corpusmill.translation.evaluate.decoding import read_plain


def examples(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    return ({"source": pair[0], "target": pair[1]} for pair in (line.split("\t") for line in lines))


def main(job: Job) -> None:
    write_json_lines(job.output("train"), examples(read_text(job.input("pairs"))))
    dev = list(examples(read_plain(job.input("dev"))))
    for file in job.inputs("about"):
        for example, about in zip(dev, read_json_lines(file), strict=True):
            if FURTHER in about["carried"]:
                example[FURTHER] = about["carried"][FURTHER]
    write_json_lines(job.output("dev"), dev)


if __name__ == "__main__":
    run(main)
