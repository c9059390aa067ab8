"""Score the transcripts."""

from corpusmill.core.scoring.scorers import Facts, Scorer
from corpusmill.core.steps.job import Job, run
from corpusmill.speech.evaluate.scoring import commonest_transcript, describe_search, measure


def facts(job: Job) -> Facts:
    return {
        "constant": commonest_transcript(job.input("manifest")) if job.inputs("manifest") else None,
        "search": describe_search(job.input("search")) if job.inputs("search") else None,
    }


SCORER = Scorer(lambda job, rows, **known: measure(rows, **known), facts, reads=("manifest", "search"))

if __name__ == "__main__":
    run(SCORER.main)
