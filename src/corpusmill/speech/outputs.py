"""Another system's transcripts, as an entry of `speech`."""

from collections.abc import Iterator

from corpusmill.core.steps.kinds import new_step, scoring
from corpusmill.core.steps.step import Step, Surroundings
from corpusmill.corpora.outputs.settings import Outputs
from corpusmill.corpora.outputs.steps import outputs_step
from corpusmill.speech.evaluate.settings import Normalising
from corpusmill.speech.settings import Speech


class SpeechOutputs(Normalising, Outputs):
    steps_in = "speech.outputs"
    presets = Speech.presets
    corpus_kind = Speech.corpus_kind


def steps(home: str, entry: SpeechOutputs, around: Surroundings) -> Iterator[Step]:
    own = entry.part(Normalising)
    predict = {name: outputs_step(home, entry, name, "transcripts", around, **own) for name in entry.held_out}
    yield from predict.values()
    settings, inputs = scoring(entry.splits, predict, outputs=True, **own)
    yield new_step("score_transcripts", home, settings=settings, inputs=inputs)
