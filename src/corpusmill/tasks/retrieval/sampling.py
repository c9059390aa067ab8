"""What a retriever is trained on: the inverse cloze task's blocks and queries, and a question's negatives."""

from collections.abc import Iterator, Sequence

import numpy as np

from corpusmill.core.pretrained.rows import Example

MIN_SENTENCES = 2


def blocks(
    document: Example, title_length: int, lengths: Sequence[int], seq_length: int
) -> Iterator[Example]:
    """`lengths` are the sentences', in tokens."""
    start = size = 0
    for end, length in enumerate(lengths, 1):
        size += length
        left = len(lengths) - end
        if not left or (size >= seq_length - title_length and min(end - start, left) >= MIN_SENTENCES):
            yield {"title": document["title"], "sentences": document["sentences"][start:end]}
            start, size = end, 0


def cloze(block: Example, random: np.random.Generator, stays: float) -> Example:
    """A sentence is the query, and the block around it is the passage to find."""
    rest = list(block["sentences"])
    place = int(random.integers(len(rest)))
    query = rest[place] if random.random() < stays else rest.pop(place)
    passage = {"title": block["title"], "text": " ".join(rest)}
    return {"question": query, "positive": passage, "negatives": [], "hard_negatives": []}


def candidates(example: Example, count: int) -> list[Example]:
    """All that `negatives` may draw."""
    hard = list(example["hard_negatives"]) if count else []
    return hard + (example["negatives"] if len(hard) < count else [])


def negatives(example: Example, count: int, random: np.random.Generator) -> list[Example]:
    """Hard ones at random, topped up with ordinary ones."""
    kinds = (example["hard_negatives"], example["negatives"])
    return [kind[index] for kind in kinds for index in random.permutation(len(kind))][:count]
