"""The steps from a trained model to its transcripts and scores."""

from collections.abc import Iterator

from corpusmill.core.steps import Step, score_step
from corpusmill.speech.data_steps import Prepared
from corpusmill.speech.settings import Speech


def decoding_steps(home: str, model: Speech, data: Prepared, best: str) -> Iterator[Step]:
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/predict/{corpus}",
            script="speech/predict.py",
            revision=1,
            stage="score",
            environment="mindspore",
            settings={"device": model.device},
            inputs={"model": [best], "features": [data.evaluation[corpus]]},
            outputs={"predictions": predictions[corpus]},
        )
    yield score_step(home, model.splits, predictions, revision=1, inputs={"manifest": [data.manifest]})
