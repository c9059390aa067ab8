"""Store a dev or test corpus at a public model's rate, unfiltered."""

from corpusmill.core.steps.job import run
from corpusmill.corpora.records import read_records
from corpusmill.speech.public.storing import store_audio

if __name__ == "__main__":
    run(lambda job: store_audio(job, (record.data for record in read_records(job.input("records")))))
