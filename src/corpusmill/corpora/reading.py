"""Read one corpus, and account for it."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.frames import write_stream
from corpusmill.core.io.stamps import changed_since
from corpusmill.core.steps.inputs import changed_in_the_run
from corpusmill.core.steps.job import Job
from corpusmill.corpora.audio.commands import remove_made_audio, with_commands_run
from corpusmill.corpora.audio.embedded import with_files_saved
from corpusmill.corpora.audio.utterances import files_behind
from corpusmill.corpora.batches import NO_LANGUAGE
from corpusmill.corpora.blocks import blocks_of, comes_in_blocks, kept_lines
from corpusmill.corpora.filters.bounds import Bounds
from corpusmill.corpora.filters.sentences import SentenceFilters
from corpusmill.corpora.ledger import Ledger, account
from corpusmill.corpora.markup.unescaping import watched_batches, watched_entries
from corpusmill.corpora.paths import portable
from corpusmill.corpora.records import Drop, Record, Sentences, write_records, write_sentences
from corpusmill.corpora.settings import SENTENCE_KINDS, Reading
from corpusmill.corpora.sources.members import with_downloads, within_downloads
from corpusmill.corpora.sources.steps import DOWNLOADS
from corpusmill.corpora.steps import batches_of, entries_of, reader


def read_corpus(job: Job, settings: Reading) -> None:
    job = with_downloads(job)
    if settings.kind in SENTENCE_KINDS:
        write_sentences(job.output("records"), _kept_sentences(job, settings), job.threads)
        return
    if comes_in_blocks(settings):
        blocks = watched_entries(blocks_of(job.raw("files"), settings), settings)
        write_stream(job.output("records"), kept_lines(blocks, Ledger(job, **refusal(job, settings))))
        return
    entries: Iterator[Record | Drop] = chain.from_iterable(
        entries_of(file, settings) for file in job.raw("files")
    )
    entries = watched_entries(entries, settings)
    if settings.format == "audiofolder":
        reader(settings.format).note_untranscribed(job.raw("files"))
    if settings.kind == "utterances":
        _write_utterances(job, settings, within_downloads(job, entries) if job.inputs(DOWNLOADS) else entries)
        return
    across_files = None if settings.headings else getattr(reader(settings.format), "across_files", None)
    kept = account(
        job,
        Bounds(settings.filters).sifted(entries),
        [across_files()] if across_files else [],
        **refusal(job, settings),
        lines=lambda record: 1 + str(record.data.get("text", "")).count("\n"),
    )
    write_records(job.output("records"), kept)


def _write_utterances(job: Job, settings: Reading, entries: Iterable[Record | Drop]) -> None:
    from corpusmill.corpora.audio.listening import with_audio  # Other corpora do not wait for libsndfile.

    made = job.results.root / job.name / "audio"
    remove_made_audio(made)
    try:
        listen = partial(with_audio, threads=job.threads)
        entries = with_commands_run(entries, made)
        heard = with_files_saved(job, entries, listen) if "audio" in job.plan["outputs"] else listen(entries)
        heard = _unchanged(job, heard, made) if "referenced" in job.plan else heard
        heard = Bounds(settings.filters).sifted(heard)
        write_records(job.output("records"), account(job, heard, **refusal(job, settings)))
    except UserError:
        remove_made_audio(made)
        raise


def _unchanged(job: Job, entries: Iterable[Record | Drop], made: Path) -> Iterator[Record | Drop]:
    """Refuse audio that was written to after the plan digested it. Its files are too many to list."""
    own = f"{portable(made.absolute())}/"
    for entry in entries:
        for file in files_behind(entry):
            if job.planned_at and not file.startswith(own) and changed_since(file, job.planned_at):
                raise changed_in_the_run(file)
        yield entry


def _kept_sentences(job: Job, settings: Reading) -> Iterator[Sentences]:
    batches = batches_of({side: job.raw(side) for side in job.plan["raw"]}, settings)
    filters = SentenceFilters(job, settings.languages or [NO_LANGUAGE]).chosen_by(settings.filters)
    with Ledger(job, **refusal(job, settings)) as ledger:
        for batch in watched_batches(batches, settings):
            if (kept := ledger.sift(batch, filters)).any():
                yield batch.stored(kept, settings.filters.on_text, settings.tag)


def refusal(job: Job, settings: Reading) -> dict[str, Any]:
    """When the ledger refuses the corpus, and in what words."""
    files = [str(file) for side in job.plan["raw"] for file in job.raw(side)]
    also = ", and its `columns`" if settings.headings else ""
    also += ", and its `filters`" if settings.filters.of_quality or Bounds(settings.filters).columns else ""
    return {
        "what": ", ".join(files) if len(files) <= 2 else f"{files[0]} and {len(files) - 1} more files",
        "remedy": f"Check that this is a `{settings.format}` corpus{also}.",
        "max_dropped": settings.max_dropped,
    }
