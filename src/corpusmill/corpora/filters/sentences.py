"""The filters for pairs and lines. Each flags the rows of a batch that it would drop.

Those that need Unicode's or the languages' data import it when they are first used. Most corpora are read
without any, and would otherwise spend a sixth of a small step on it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from corpusmill.core.steps.job import Job
from corpusmill.corpora.batches import Batch
from corpusmill.corpora.columns import Column, Counts, Mask, rows_of
from corpusmill.corpora.filters.bounds import Bounds
from corpusmill.corpora.filters.fingerprints import Hashes, Seen, fingerprints
from corpusmill.corpora.filters.settings import Filters
from corpusmill.corpora.ledger import BatchFilter

DUPLICATE = "duplicate"
"""The one filter whose answer depends on earlier batches. Shards apply all the others."""


class SentenceFilters:
    """What the filters remember from one batch, and one corpus, to the next."""

    def __init__(self, job: Job, languages: Sequence[str], held_out: Iterable[Batch] = ()) -> None:
        """A leak is a row whose text in the first language is in `held_out`."""
        self._job, self._languages = job, languages
        sources = (batch.only(languages).columns[languages[0]] for batch in held_out)
        self._held_out = [line.decode() for column in sources for line in column.lines]
        self._seen = Seen()

    @cached_property
    def _leaks(self) -> Callable[[Column], Mask]:
        from corpusmill.corpora.filters.forms import match_key
        from corpusmill.corpora.filters.screening import Screen

        return Screen(map(match_key, self._held_out)).flags

    @cached_property
    def _wrong_language(self) -> BatchFilter:
        from corpusmill.corpora.filters.wrong_language import WrongLanguage

        return WrongLanguage(self._job)

    def chosen_by(self, settings: Filters) -> dict[str, BatchFilter]:
        """By reason, in the order in which they apply. The costly come after the cheap."""
        is_pair = len(self._languages) == 2
        filters: dict[str, tuple[object, BatchFilter]] = {
            "empty": (settings.drop_empty is not False, _empty),
            "leaked": (settings.drop_leaks and self._held_out, self._leaked),
            "length": (settings.min_words or settings.max_words, partial(_length, settings)),
            "ratio": (is_pair and settings.max_ratio, partial(_ratio, settings)),
            "identical": (is_pair and settings.drop_identical, _identical),
            "wrong_language": (settings.drop_wrong_language, lambda *rows: self._wrong_language(*rows)),
            # Last, so that only a row which is kept makes a later one a duplicate.
            DUPLICATE: (settings.drop_duplicates, self._duplicate),
        }
        if len(self._languages) > 2:  # The others wait for a model, which takes its two.
            filters = {"empty": filters["empty"]}
        chosen = {reason: flags for reason, (is_on, flags) in filters.items() if is_on}
        return Bounds(settings).on_batches() | chosen

    def _leaked(self, batch: Batch, kept: Mask) -> Mask:
        return self._leaks(batch.columns[self._languages[0]])

    def _duplicate(self, batch: Batch, kept: Mask) -> Mask:
        return self.repeats(self.fingerprints(batch), kept)

    def fingerprints(self, batch: Batch) -> Hashes:
        """Equal for rows that are duplicates."""
        from corpusmill.corpora.filters.screening import plain_lines

        return fingerprints([batch.columns[language] for language in self._languages], plain_lines)

    def repeats(self, hashes: Hashes, kept: Mask) -> Mask:
        """Those of the kept rows whose fingerprints came before. The others are remembered."""
        repeats = np.zeros(len(hashes), bool)
        repeats[kept] = self._seen.add(hashes[kept])
        return repeats


def _empty(batch: Batch, kept: Mask) -> Mask:
    filled = np.count_nonzero([column.sizes for column in batch.columns.values()], axis=0)
    lacking: Mask = filled < min(2, len(batch.columns))
    return lacking


def _shorter_and_longer(batch: Batch) -> tuple[Counts, Counts]:
    from corpusmill.corpora.filters.languages import lengths

    sides = [lengths(column, language) for language, column in batch.columns.items()]
    return np.minimum(sides[0], sides[-1]), np.maximum(sides[0], sides[-1])


def _length(settings: Filters, batch: Batch, kept: Mask) -> Mask:
    shorter, longer = _shorter_and_longer(batch)
    return (shorter < (settings.min_words or 0)) | (longer > (settings.max_words or np.inf))


def _ratio(settings: Filters, batch: Batch, kept: Mask) -> Mask:
    assert settings.max_ratio
    shorter, longer = _shorter_and_longer(batch)
    return longer > settings.max_ratio * shorter


def _identical(batch: Batch, kept: Mask) -> Mask:
    one, other = batch.columns.values()
    same: Mask = one.sizes == other.sizes
    rows = rows_of(same)
    same[rows] = [one.ended_lines[row] == other.ended_lines[row] for row in rows]
    return same
