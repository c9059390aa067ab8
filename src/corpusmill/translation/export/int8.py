"""The student as it is deployed: 8-bit weights, and a shortlist of the pieces that it may write."""

import shutil

from corpusmill.core.steps.job import Job
from corpusmill.translation.model.folders import vocabs_of, weights_of, write_decoder
from corpusmill.translation.model.marian import Marian

WEIGHTS, SHORTLIST = "model.intgemm8.bin", "shortlist.bin"
# The commonest target pieces, which are always allowed, and the candidates of each source piece.
FIRST, BEST = 100, 100


def export_int8(job: Job) -> None:
    marian, folder = Marian.of(job), job.output("model")
    folder.mkdir()
    vocabs = [vocab.name for vocab in vocabs_of(job.inputs("model"))]
    for name in vocabs:
        shutil.copyfile(job.input("model") / name, folder / name)
    weights = weights_of(job.input("model"))
    marian.convert(["--from", str(weights), "--to", WEIGHTS, "--gemm-type", "intgemm8"], folder)
    table = [str(job.input("shortlist")), str(FIRST), str(BEST), "0"]
    marian.convert(["--shortlist", *table, "--dump-shortlist", SHORTLIST, "--vocabs", *vocabs], folder)
    write_decoder(folder, WEIGHTS, vocabs, {"beam-size": 1, "shortlist": [SHORTLIST, "false"]})
