"""A model's text as Marian reads it: a sentence per line, or source, a tab and target."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import create_zst
from corpusmill.core.steps.job import Job
from corpusmill.corpora.batches import NO_LANGUAGE, Batch, read_batches
from corpusmill.corpora.columns import rows_of
from corpusmill.corpora.filters.language_codes import base_language
from corpusmill.corpora.filters.sentences import SentenceFilters
from corpusmill.corpora.filters.settings import Filters, ModelFilters
from corpusmill.corpora.ledger import Ledger
from corpusmill.corpora.records import SENTENCE_LEVEL
from corpusmill.translation.settings import Cleaning, Languages

# Too few to judge a corpus's language by.
FEW_LINES = 20


def write_training_pairs(job: Job, settings: Cleaning) -> None:
    with create_zst(job.output("train"), SENTENCE_LEVEL) as file:
        file.writelines(_cleaned(job, settings, [settings.src, settings.trg], "The training data"))


def write_monolingual(job: Job, settings: ModelFilters, language: str) -> None:
    with create_zst(job.output("text"), SENTENCE_LEVEL) as file:
        file.writelines(_cleaned(job, settings, [language], f"The monolingual text in {language}"))


def write_evaluation_pairs(job: Job, languages: Languages) -> None:
    batches = read_batches(job.input("records"))
    text = b"".join(_joined(batch, [languages.src, languages.trg]) for batch in batches)
    job.output("pairs").write_bytes(text)
    job.count(pairs=text.count(b"\n"))


def _cleaned(job: Job, settings: ModelFilters, languages: Sequence[str], what: str) -> Iterator[bytes]:
    filters = SentenceFilters(job, languages, read_batches(*job.inputs("held_out")))
    defaults = settings.model_dump(include=set(ModelFilters.model_fields))
    remedy = "Check the languages, the model's limits, and that `dev` and `test` are not copies of this text."
    read: Counter[str] = Counter()
    foreign: Counter[str] = Counter()
    with Ledger(job, what=what, remedy=remedy) as ledger:
        for batch in read_batches(*job.inputs("train")):
            batch = _in_languages(batch, languages)
            chosen = defaults | dict(batch.filters) | {"drop_empty": True}
            if "drop_wrong_language" in batch.filters:  # The corpus has seen to it, and it is slow.
                chosen["drop_wrong_language"] = False
            before = ledger.dropped_as("wrong_language")
            kept = ledger.sift(batch, filters.chosen_by(Filters().model_copy(update=chosen)))
            read[batch.files[0]] += len(batch)
            foreign[batch.files[0]] += ledger.dropped_as("wrong_language") - before
            yield _joined(batch, languages, rows_of(~kept))
        for file, count in foreign.items():
            if count > max(FEW_LINES, read[file] / 2):
                raise UserError(
                    f"{file}: {count:,} of {read[file]:,} records are not in {' and '.join(languages)}. "
                    "Check that the corpus's sides are not swapped. If they are right, give it `filters: "
                    "{drop_wrong_language: true}` and a higher `max_dropped`."
                )


def _in_languages(batch: Batch, languages: Sequence[str]) -> Batch:
    """A `lines` corpus need not name its language, but must not name another."""
    if len(batch.columns) == 2:
        return batch
    ((named, column),), (language,) = batch.columns.items(), languages
    if named != NO_LANGUAGE and base_language(named) != base_language(language):
        raise UserError(
            f"{batch.files[0]} is in {named}, by its corpus's `languages`, and this needs {language}. Check "
            "that `mono_src` and `mono_trg` are not swapped."
        )
    return replace(batch, columns={language: column})


def _joined(batch: Batch, languages: Sequence[str], dropped: Sequence[int] = ()) -> bytes:
    """One join for the whole batch, of each row's texts, the tab between them and its LF."""
    width = 2 * len(languages)
    parts = [b"", b"\t", b"", b"\n"][-width:] * len(batch)
    for side, language in enumerate(languages):
        parts[2 * side :: width] = batch.columns[language].lines
    for row in dropped:
        parts[row * width : (row + 1) * width] = [b""] * width
    return b"".join(parts)
