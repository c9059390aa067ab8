"""The steps that work on a training text: its vocabularies, translations, word alignments and shortlist.

`origin` is original, backtranslated or distilled. The step that gathers shards is yielded last.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from corpusmill.core.steps.step import Step
from corpusmill.corpora.filters.language_codes import is_cjk
from corpusmill.corpora.ledger import ledger_outputs
from corpusmill.translation.model.steps import runtime
from corpusmill.translation.roles import Decoding, Role
from corpusmill.translation.settings import Translation, Vocabulary

Models = tuple[Role, Sequence[str]]
"""The folders of a model or an ensemble, with their settings."""


def _shards(model: Translation) -> Iterator[tuple[int, dict[str, Any]]]:
    return ((shard, {"shard": shard, "shards": model.shards}) for shard in range(model.shards))


def given_vocab_step(home: str, stem: str, file: str) -> Step:
    return Step(
        name=f"{home}/{stem}",
        script="translation/copy_vocab.py",
        revision=1,
        raw={"vocab": [file]},
        outputs={"vocab": f"{home}/data/{stem}.spm"},
    )


def vocab_steps(home: str, model: Translation, pairs: str) -> Iterator[Step]:
    """One for both languages, or the source's and then the target's."""
    languages = [model.src, model.trg]
    for columns in [[0], [1]] if model.separate_vocabs else [[0, 1]]:
        stem = f"vocab.{languages[columns[0]]}" if model.separate_vocabs else "vocab"
        if model.vocab_files:
            yield given_vocab_step(home, stem, model.vocab_files[columns[0]])
            continue
        cjk = any(is_cjk(languages[column]) for column in columns)
        yield Step(
            name=f"{home}/{stem}",
            script="translation/vocab.py",
            revision=1,
            settings=model.part(Vocabulary) | {"columns": columns, "cjk": cjk},
            inputs={"train": [pairs]},
            outputs={"vocab": f"{home}/data/{stem}.spm"},
        )


def translation_steps(
    home: str, model: Translation, origin: str, text: Sequence[str], by: Models, judge: Models | None = None
) -> Iterator[Step]:
    folder, (role, models) = f"{home}/data/{origin}", by
    beam: Mapping[str, int] = {"beam_size": model.distill_beam_size} if origin == "distilled" else {}
    decoded = [f"{folder}/decoded/{shard}.tsv.zst" for shard in range(model.shards)]
    scores = [f"{folder}/scores/{shard}.txt.zst" for shard in range(model.shards) if judge]
    for shard, share in _shards(model):
        yield Step(
            name=f"{home}/{origin}/decode/{shard}",
            script=f"translation/{'distill' if origin == 'distilled' else 'back_translate'}.py",
            revision=1,
            stage="derive",
            environment="marian",
            settings={**role.part(Decoding), **runtime(role), **beam, **share},
            inputs={"model": models, "text": text},
            outputs={"decoded": decoded[shard]},
        )
        if judge:
            yield Step(
                name=f"{home}/{origin}/rescore/{shard}",
                script="translation/rescore.py",
                revision=1,
                stage="derive",
                environment="marian",
                settings=runtime(judge[0]) | {"decode_batch_size": judge[0].decode_batch_size},
                inputs={"model": judge[1], "decoded": [decoded[shard]]},
                outputs={"scores": scores[shard]},
            )
    # The side that no model made, where the audit looks for test sentences.
    given = (
        {"column": 0, "language": model.src}
        if origin == "distilled"
        else {"column": 1, "language": model.trg}
    )
    yield Step(
        name=f"{home}/{origin}/gather",
        script="translation/gather_pairs.py",
        revision=1,
        stage="derive",
        settings=given | ({"drop_worst": model.drop_worst} if judge else {}),
        inputs={"decoded": decoded, "scores": scores},
        outputs={"pairs": f"{folder}/pairs.tsv.zst", **ledger_outputs(folder)},
    )


def alignment_steps(home: str, model: Translation, origin: str, pairs: str) -> Iterator[Step]:
    folder = f"{home}/data/{origin}/aligned"
    lexicons = f"{folder}/lexicons.npy"
    alignments = [f"{folder}/shards/{shard}.tsv.zst" for shard in range(model.shards)]
    yield Step(
        name=f"{home}/{origin}/lexicons",
        script="translation/lexicons.py",
        revision=1,
        stage="data" if origin == "original" else "derive",
        settings={"align_sample": model.align_sample},
        inputs={"pairs": [pairs]},
        outputs={"lexicons": lexicons},
    )
    for shard, share in _shards(model):
        yield Step(
            name=f"{home}/{origin}/align/{shard}",
            script="translation/align.py",
            revision=1,
            stage="data" if origin == "original" else "derive",
            settings=share,
            inputs={"pairs": [pairs], "lexicons": [lexicons]},
            outputs={"alignments": alignments[shard]},
        )
    yield Step(
        name=f"{home}/{origin}/aligned",
        script="translation/gather_aligned.py",
        revision=1,
        stage="data" if origin == "original" else "derive",
        inputs={"pairs": [pairs], "alignments": alignments},
        outputs={"aligned": f"{folder}/pairs.tsv.zst", **ledger_outputs(folder)},
    )


def shortlist_step(home: str, model: Translation, pairs: str, vocabs: Sequence[str]) -> Step:
    return Step(
        name=f"{home}/shortlist",
        script="translation/shortlist.py",
        revision=1,
        stage="derive",
        settings={"align_sample": model.align_sample},
        inputs={"pairs": [pairs], "vocabs": vocabs},
        outputs={"shortlist": f"{home}/data/shortlist.txt"},
    )
