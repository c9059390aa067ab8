"""Check and copy a user's own SentencePiece vocabulary."""

import shutil

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.data.vocab import count_pieces, require_tags


def main(job: Job) -> None:
    (given,) = job.raw("vocab")
    require_tags(given, job.plan["settings"].get("tags", ()))
    job.count(pieces=count_pieces(given))
    shutil.copyfile(given, job.output("vocab"))


if __name__ == "__main__":
    run(main)
