"""The steps from labelled examples and a pretrained model to a scored classifier."""

from collections.abc import Iterator

from corpusmill.core.settings import Training
from corpusmill.core.steps import Step, Surroundings, score_step
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.tasks.settings import Evaluation, FineTuning, Task
from corpusmill.tasks.sources import folder_files, hub_step


def steps(home: str, model: Task, around: Surroundings) -> Iterator[Step]:
    train, best = f"{home}/data/train.jsonl", f"{home}/best"
    examples = {corpus: f"{home}/data/eval/{corpus}.jsonl" for corpus in model.held_out}
    predictions = {corpus: f"{home}/predictions/{corpus}.jsonl" for corpus in model.held_out}

    key = f"{home.replace('/', '.', 1)}.model"
    inputs = {"train": [train], "dev": [examples[model.dev]]}
    raw = {}
    if model.model in around.models:
        inputs["model"] = [f"{model.model}/best"]
    elif files := folder_files(model.model, model.seq_length, key):
        raw["model"] = files
    else:
        fetch = hub_step(model.model, model.model_revision, key, around.models)
        inputs["model"] = [fetch.outputs["model"]]
        yield fetch

    yield data_step(home, model, revision=1, settings={}, outputs={"train": "train.jsonl"})
    yield Step(
        name=f"{home}/train",
        script="tasks/train.py",
        revision=1,
        stage="train",
        environment="torch",
        threads=model.threads,
        settings=model.part(Training, FineTuning),
        inputs=inputs,
        raw=raw,
        outputs={"best": best},
    )
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/eval/{corpus}",
            script="tasks/eval_set.py",
            revision=1,
            settings={"needs_labels": corpus == model.dev},
            inputs={"records": records_of([corpus])},
            outputs={"examples": examples[corpus]},
        )
        yield Step(
            name=f"{home}/predict/{corpus}",
            script="tasks/predict.py",
            revision=1,
            stage="score",
            environment="torch",
            settings=model.part(Evaluation) | {"device": model.device},
            inputs={"model": [best], "examples": [examples[corpus]]},
            outputs={"predictions": predictions[corpus]},
        )
    scoring = {"seq_length": model.seq_length}
    yield score_step(home, model.splits, predictions, revision=1, settings=scoring, inputs={"train": [train]})
