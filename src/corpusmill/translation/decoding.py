"""Translate an evaluation set with a published model."""

from collections import deque

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.files import write_json_lines
from corpusmill.core.job import Job
from corpusmill.translation.marian import device_options, run_marian
from corpusmill.translation.settings import Decoding


def translate_pairs(job: Job, settings: Decoding) -> None:
    pairs = [line.split("\t") for line in job.input("pairs").read_bytes().decode().split("\n")[:-1]]
    sources = job.scratch / "sources.txt"
    sources.write_bytes("".join(f"{source}\n" for source, _ in pairs).encode())

    (decoder,) = job.input("model").glob("*.decoder.yml")
    for file in decoder.parent.iterdir():
        (job.scratch / file.name).symlink_to(file)
    options = yaml.safe_load(decoder.read_bytes()) | device_options(job)
    options |= {"relative-paths": False, "beam-size": settings.beam_size}
    options |= {"output": "hypotheses.txt", "quiet-translation": True}
    deque(run_marian("decode", options, job.scratch, sources), maxlen=0)

    hypotheses = (job.scratch / "hypotheses.txt").read_bytes().decode().split("\n")[:-1]
    if len(hypotheses) != len(pairs):
        raise UserError(f"Marian wrote {len(hypotheses)} translations for {len(pairs)} sentences.")
    rows = (
        {"source": source, "reference": reference, "hypothesis": hypothesis}
        for (source, reference), hypothesis in zip(pairs, hypotheses, strict=True)
    )
    job.count(predictions=write_json_lines(job.output("predictions"), rows))
