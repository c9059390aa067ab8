"""The steps of one entry of `tasks`."""

from collections.abc import Iterator

from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.tasks.chain import Chain
from corpusmill.tasks.classification.settings import Classification
from corpusmill.tasks.classification.steps import classification_steps
from corpusmill.tasks.entry import TaskEntry
from corpusmill.tasks.retrieval.settings import RetrievalEntry
from corpusmill.tasks.retrieval.steps import retrieval_steps
from corpusmill.tasks.sources import find_model
from corpusmill.tasks.zero_shot.steps import zero_shot_steps


def steps(home: str, entry: TaskEntry, around: Surroundings) -> Iterator[Step]:
    start = find_model(home, entry, around)
    yield from start.steps
    if isinstance(entry, Classification):
        yield from classification_steps(Chain(home, "classification", entry, start), entry)
    elif isinstance(entry, RetrievalEntry):
        yield from retrieval_steps(Chain(home, "retrieval", entry, start), entry, around)
    else:
        yield from zero_shot_steps(Chain(home, "zero_shot", entry, start), around)
