"""How often the training text uses each piece. A score's baseline is made of that."""

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json, write_json
from corpusmill.core.steps.job import Job
from corpusmill.pretraining.data.encoding import load_pieces

WARNED_UNKNOWN_SHARE, MAX_UNKNOWN_SHARE = 0.1, 0.5


def sum_unigrams(job: Job) -> None:
    write_unigrams(job, list(map(sum, zip(*map(read_json, job.inputs("counts")), strict=True))))


def write_unigrams(job: Job, counts: list[int]) -> None:
    if not any(counts):
        raise UserError(
            "No training document has enough words that the tokeniser keeps to make a record. "
            "Check that it is text, with blank lines only between documents."
        )
    unknown = counts[load_pieces(job.input("vocab")).unknown] / sum(counts)
    problem = (
        f"{unknown:.0%} of the training text becomes [UNK]. Check that `vocab` and `lowercase` suit its "
        "language, and that it has spaces between its words."
    )
    if unknown > MAX_UNKNOWN_SHARE:
        raise UserError(problem)
    if unknown > WARNED_UNKNOWN_SHARE:
        job.say(f"warning: {problem}")
    write_json(job.output("unigrams"), counts)
    job.count(tokens=sum(counts))
