"""For `corpusmill translate`: a file of sentences through a public model."""

from pathlib import Path

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.evaluate.decoding import read_plain, write_plain
from corpusmill.translation.public.jobs import translator_of


def main(job: Job) -> None:
    with translator_of(job, Path(job.setting("folder"))) as translator:
        found = translator.translate(read_plain(job.input("sources")), job.setting("beam_size"))
        write_plain(job.output("translations"), (" ".join(best.split()) for best, *_ in found))


if __name__ == "__main__":
    run(main)
