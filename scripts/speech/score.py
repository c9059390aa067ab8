"""Score the transcripts."""

from corpusmill.core.scoring.scorers import Facts, Scorer
from corpusmill.core.steps.job import Job, run
from corpusmill.speech.evaluate.scoring import commonest_transcript, describe_search, measure


def facts(job: Job) -> Facts:
    return {
        "constant": commonest_transcript(job.input("manifest")) if job.inputs("manifest") else None,
        "search": describe_search(job.input("search")) if job.inputs("search") else None,
    }


def named(job: Job) -> dict[str, str]:
    return {key: value for key, value in job.plan["settings"].items() if key in ("system", "normaliser")}


SCORER = Scorer(
    lambda job, rows, **known: measure(rows, **known, **named(job)), facts, reads=("manifest", "search")
)

if __name__ == "__main__":
    run(SCORER.main)
