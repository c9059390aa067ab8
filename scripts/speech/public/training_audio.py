"""Store the training audio at a public model's rate."""

from corpusmill.core.steps.job import run
from corpusmill.speech.data.manifests import read_shard
from corpusmill.speech.public.storing import store_audio

if __name__ == "__main__":
    run(lambda job: store_audio(job, read_shard(job.input("manifest"), 0, 1)))
