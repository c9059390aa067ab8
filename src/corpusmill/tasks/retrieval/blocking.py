"""Cutting documents into ICT's blocks, by the model's own tokens."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.pretrained.loading import load_tokenizer
from corpusmill.core.pretrained.rows import Example
from corpusmill.core.steps.job import Job
from corpusmill.core.training.randomness import generator
from corpusmill.corpora.sizes import Sizes
from corpusmill.tasks.layout import tokenize
from corpusmill.tasks.retrieval.sampling import blocks, cloze

DOCUMENTS_AT_ONCE = 1000


def write_blocks(job: Job) -> None:
    tokenizer, sizes = load_tokenizer(model_folder(job)), Sizes(job)
    corpora = sizes.blocks(read_json_lines(job.input("documents")))
    rows = sizes.keeping(
        sizes.reading(_blocks(each, tokenizer, job.setting("seq_length")) for each in corpora)
    )
    if job.setting("as_pairs"):
        # Those that are scored do not depend on the seed, and a pool is not one document's.
        random, ordered = generator("cloze"), list(rows)
        rows = (cloze(ordered[index], random, stays=0) for index in random.permutation(len(ordered)))
    job.count(blocks=write_json_lines(job.output("blocks"), rows))


def _blocks(documents: Iterator[Example], tokenizer: Any, seq_length: int) -> Iterator[Example]:
    while group := list(islice(documents, DOCUMENTS_AT_ONCE)):
        texts = [text for each in group for text in (each["title"], *each["sentences"])]
        lengths = map(len, tokenize(tokenizer, texts))
        for each in group:
            yield from blocks(each, next(lengths), list(islice(lengths, len(each["sentences"]))), seq_length)
