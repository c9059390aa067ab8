"""The steps from labelled examples and a pretrained model to a scored classifier."""

from collections.abc import Iterator

from corpusmill.core.steps.step import Step
from corpusmill.corpora.text.labels import CLASSIFY
from corpusmill.tasks.chain import Chain
from corpusmill.tasks.classification.settings import Classification, Labelling, LabelTuning


def classification_steps(chain: Chain, entry: Classification) -> Iterator[Step]:
    examples = {
        corpus: chain.examples(corpus, needs_labels=entry.trains and corpus in entry.dev)
        for corpus in entry.held_out
    }
    yield from examples.values()
    train = []
    if entry.trains:
        yield (data := chain.data(always_held_out=entry.task == CLASSIFY))  # To check their labels.
        yield chain.train(LabelTuning, data, [examples[corpus] for corpus in entry.dev])
        train = [data.outputs["train"]]
    yield from (chain.predict(corpus, Labelling, step) for corpus, step in examples.items())
    # Megatron-LM's tasks have this score only where it chose the model.
    also = {"macro_f1": True} if entry.best_model_metric == "macro_f1" and entry.task != CLASSIFY else {}
    yield chain.score({"task": entry.task, "seq_length": entry.seq_length, **also}, {"train": train})
