"""The steps from a trained model to its exports, transcripts and scores."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.steps.step import Step, score_step
from corpusmill.corpora.paths import find_files
from corpusmill.speech.data.steps import Prepared
from corpusmill.speech.evaluate.settings import Searching
from corpusmill.speech.settings import Speech

EXPORT, LANGUAGE_MODEL, SEARCH = "export", "data/language_model", "search.json"
"""Inside an entry's folder."""


def decoding_steps(home: str, model: Speech, data: Prepared, best: str, results: Path) -> Iterator[Step]:
    export = f"{home}/{EXPORT}"
    log_probs = {corpus: f"{home}/log_probs/{corpus}.npz" for corpus in model.held_out}
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}

    def heard(corpus: str) -> dict[str, list[str]]:
        return {"model": [export], "features": [data.evaluation[corpus]], "log_probs": [log_probs[corpus]]}

    yield Step(
        name=f"{home}/export",
        script="speech/export.py",
        revision=1,
        stage="derive",
        environment="mindspore",
        settings={"device": "cpu"},
        inputs={"model": [best]},
        outputs={"export": export},
    )
    language_model, search = {}, {}
    if model.language_model:
        language_model = {"language_model": [f"{home}/{LANGUAGE_MODEL}"]}
        search, key = {"search": [f"{home}/{SEARCH}"]}, f"{home.replace('/', '.')}.language_model"
        if model.to_tune and not model.dev:
            raise UserError(
                f"{key}: its weights are tuned on `dev`. Name one, or give lm_weight and word_score."
            )
        labels = {"labels": [data.labels]} if data.labels else {}
        yield Step(
            name=f"{home}/language-model",
            script="speech/language_model.py",
            revision=1,
            raw={"arpa": [_one_file(model.language_model, key, results)]},
            inputs=labels | ({"dev": [data.evaluation[model.dev]]} if labels and model.dev else {}),
            outputs={"language_model": f"{home}/{LANGUAGE_MODEL}"},
        )
        yield Step(
            name=f"{home}/tune",
            script="speech/tune.py",
            revision=1,
            stage="derive",
            environment="mindspore",
            settings=model.part(Searching) | {"device": "cpu"},
            inputs={**language_model, **(heard(model.dev) if model.dev and model.to_tune else {})},
            outputs={"search": f"{home}/{SEARCH}"},
        )
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/listen/{corpus}",
            script="speech/listen.py",
            revision=1,
            stage="score",
            environment="mindspore",
            threads=model.threads,
            settings={"device": model.device},
            inputs={"model": [export], "features": [data.evaluation[corpus]]},
            outputs={"log_probs": log_probs[corpus]},
        )
        yield Step(
            name=f"{home}/predict/{corpus}",
            script="speech/predict.py",
            revision=2,
            stage="score",
            environment="mindspore",
            settings={"device": "cpu"},
            inputs=heard(corpus) | language_model | search,
            outputs={"predictions": predictions[corpus]},
        )
    manifest = {"manifest": [data.manifest]} if data.manifest else {}
    yield score_step(home, model.splits, predictions, revision=2, inputs=manifest | search)


def _one_file(path: str, key: str, results: Path) -> str:
    file, *others = find_files([path], key, results)
    if others:
        raise UserError(f"{key}: {path} stands for {1 + len(others)} files. Name one ARPA file.")
    return file
