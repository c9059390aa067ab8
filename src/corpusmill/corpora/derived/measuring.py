"""The filters that set a limit on a measure. Each one's library is imported only if it is on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from corpusmill.core.io.files import write_json
from corpusmill.core.steps.job import Job
from corpusmill.corpora.batches import Batch
from corpusmill.corpora.columns import Mask, rows_of
from corpusmill.corpora.filters.kinds import DOCUMENTS, UTTERANCES
from corpusmill.corpora.filters.limits import Limit, Measured
from corpusmill.corpora.filters.settings import Filters
from corpusmill.corpora.filters.spreads import SPREADS_VERSION, Spreads
from corpusmill.corpora.filters.texts import Texts, in_chunks, texts_of
from corpusmill.corpora.ledger import BatchFilter
from corpusmill.corpora.records import Drop, Record, read_records

Measure = Callable[[dict[str, Any]], Iterable[Measured]]
"""Of a record's data. What follows a value that is refused is not asked for."""
TextMeasure = Callable[[Sequence[Texts]], Sequence[float]]
"""Of many records at once."""


class MeasuringFilters:
    def __init__(self, job: Job, settings: Filters, kind: str, languages: Sequence[str]) -> None:
        self._job, self._settings, self._kind, self._languages = job, settings, kind, languages
        self._spreads = Spreads()

    def sifted(self, entries: Iterable[Record | Drop]) -> Iterator[Record | Drop]:
        if measures := [*self._of_utterances(), *self._of_documents()]:
            entries = map(partial(self._judged, measures), entries)
        for limit, measure in self._of_texts().items():
            entries = self._in_chunks(limit, measure, entries)
        return iter(entries)

    def on_batches(self, batches: Callable[[], Iterable[Batch]]) -> dict[str, BatchFilter]:
        """By reason. Each must then be given every one of `batches`, in their order."""
        filters: dict[str, BatchFilter] = {}
        if self._settings.drop_misaligned:
            from corpusmill.corpora.filters.misalignment import LIMIT, Misalignment

            scores = Misalignment(batches, self._languages).scores
            filters[LIMIT.reason] = lambda batch, kept: self._spreads.flags(
                LIMIT, scores(batch, kept), batch, kept
            )
        if (least := self._settings.min_similarity) is not None:
            from corpusmill.corpora.similarity.steps import read_similarities

            limit = Limit("dissimilar", "cosine of the sides' embeddings", least)
            stored = read_similarities(self._job.inputs("similarities"), len(self._job.inputs("from")))
            filters[limit.reason] = lambda batch, kept: self._spreads.flags(
                limit, np.fromiter(stored, np.float64, len(batch)), batch, kept
            )
        return filters | {
            each.reason: partial(self._by_row, each, by) for each, by in self._of_texts().items()
        }

    def write_spreads(self) -> None:
        if "spreads" in self._job.plan["outputs"]:
            spreads = {"format_version": SPREADS_VERSION, "spreads": self._spreads.summaries()}
            write_json(self._job.output("spreads"), spreads)

    def _judged(self, measures: Iterable[Measure], entry: Record | Drop) -> Record | Drop:
        if isinstance(entry, Record):
            for limit, value in chain.from_iterable(measure(entry.data) for measure in measures):
                if self._spreads.refuses(limit, value, entry):
                    return Drop(entry.source, limit.reason, entry.data)
        return entry

    def _in_chunks(
        self, limit: Limit, measure: TextMeasure, entries: Iterable[Record | Drop]
    ) -> Iterator[Record | Drop]:
        for chunk in in_chunks(entries, lambda each: texts_of(each.data if isinstance(each, Record) else {})):
            records = [texts for entry, texts in chunk if isinstance(entry, Record)]
            values = iter(measure(records) if records else ())
            for entry, _ in chunk:
                is_refused = isinstance(entry, Record) and self._spreads.refuses(limit, next(values), entry)
                yield Drop(entry.source, limit.reason, entry.data) if is_refused else entry

    def _by_row(self, limit: Limit, measure: TextMeasure, batch: Batch, kept: Mask) -> Mask:
        chunks = in_chunks(rows_of(kept), lambda row: texts_of(batch.data(row)))
        values = np.full(len(batch), np.nan)
        values[kept] = [value for chunk in chunks for value in measure([texts for _, texts in chunk])]
        return self._spreads.flags(limit, values, batch, kept)

    def _of_texts(self) -> dict[Limit, TextMeasure]:
        """Near-duplicates come last, so that no dropped record stands as an original."""
        found: dict[Limit, TextMeasure] = {}
        if self._settings.drop_bad_words:
            from corpusmill.corpora.filters import bad_words

            listed = (record.data["text"] for record in read_records(*self._job.inputs("bad_words")))
            found[bad_words.LIMIT] = bad_words.BadWords(listed).measure
        if self._settings.decontaminate:
            from corpusmill.corpora.filters import overlap

            held_out = read_records(*self._job.inputs("held_out"))
            found[overlap.LIMIT] = overlap.Overlap(texts_of(record.data) for record in held_out).measure
        if self._settings.drop_near_duplicates:
            from corpusmill.corpora.filters import near_duplicates

            found[near_duplicates.LIMIT] = near_duplicates.NearDuplicates().measure
        return found

    def _of_documents(self) -> Iterator[Measure]:
        language = self._languages[0] or None
        if self._kind == DOCUMENTS and self._settings.drop_wrong_language:
            from corpusmill.corpora.filters.document_language import measure
            from corpusmill.corpora.filters.wrong_language import unchecked

            if unchecked(self._languages):
                self._job.say(f"the language identifier does not know '{language}', so nothing is checked")
            yield lambda data: [measure(data["text"], self._languages[0])]
        if self._settings.drop_low_quality:
            from corpusmill.corpora.filters.quality import measures

            yield lambda data: measures(data["text"], language)

    def _of_utterances(self) -> Iterator[Measure]:
        if self._kind == UTTERANCES and self._settings.measuring:
            from corpusmill.corpora.filters.utterance_limits import measures

            yield partial(measures, self._settings)
