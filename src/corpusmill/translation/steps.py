"""The steps from parallel corpora to a scored teacher."""

from collections.abc import Iterator

from corpusmill.core.settings import Training
from corpusmill.core.steps import Step, Surroundings, score_step
from corpusmill.corpora.steps import records_of
from corpusmill.translation.data_steps import pairs_step
from corpusmill.translation.settings import Decoding, Languages, Teacher, Translation, Vocabulary

TEACHER = "teacher-0"


def steps(home: str, model: Translation, around: Surroundings) -> Iterator[Step]:
    train, vocab, best = f"{home}/data/train.tsv.zst", f"{home}/data/vocab.spm", f"{home}/{TEACHER}/best"
    pairs = {corpus: f"{home}/data/eval/{corpus}.tsv" for corpus in model.held_out}
    predictions = {corpus: f"{home}/{TEACHER}/predictions/{corpus}.jsonl" for corpus in model.held_out}

    yield pairs_step(home, model)
    yield Step(
        name=f"{home}/vocab",
        script="translation/vocab.py",
        revision=1,
        settings=model.part(Vocabulary),
        inputs={"train": [train]},
        outputs={"vocab": vocab},
    )
    yield Step(
        name=f"{home}/{TEACHER}/train",
        script="translation/train.py",
        revision=1,
        stage="train",
        environment="marian",
        threads=model.threads,
        settings=model.part(Training, Teacher),
        inputs={"train": [train], "dev": [pairs[model.dev]], "vocab": [vocab]},
        outputs={"best": best},
    )
    for corpus in model.held_out:
        yield Step(
            name=f"{home}/eval/{corpus}",
            script="translation/eval_set.py",
            revision=1,
            settings=model.part(Languages),
            inputs={"records": records_of([corpus])},
            outputs={"pairs": pairs[corpus]},
        )
        yield Step(
            name=f"{home}/{TEACHER}/predict/{corpus}",
            script="translation/predict.py",
            revision=1,
            stage="score",
            environment="marian",
            settings=model.part(Decoding) | {"device": model.device},
            inputs={"model": [best], "pairs": [pairs[corpus]]},
            outputs={"predictions": predictions[corpus]},
        )
    scoring = {"trg": model.trg, "beam_size": model.beam_size}
    yield score_step(home, model.splits, predictions, revision=1, settings=scoring)
