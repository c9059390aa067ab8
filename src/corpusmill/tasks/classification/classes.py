"""The labels of a user's own task. They are the training data's, and dev and test must keep to them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from corpusmill.core.errors import UserError, counted, suggest
from corpusmill.corpora.filters.training import fold
from corpusmill.corpora.records import Record
from corpusmill.tasks.classification.examples import texts
from corpusmill.tasks.classification.wording import SHAPES, shown, some


class Classes:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: Record | None = None

    def __len__(self) -> int:
        return len(self._counts)

    def learn(self, record: Record) -> None:
        self._check_texts(record)
        self._counts[record.data["label"]] += 1

    def summary(self) -> Iterator[str]:
        """What to tell of the training data, once all of it is learnt."""
        tally = some(f"{shown(label)} {count:,}" for label, count in self._counts.most_common())
        if len(self) < 2:
            raise UserError(
                f"The training data has only one label ({tally}), so there is nothing to tell apart. "
                "Check the heading that its `columns` give for `label`, or add examples of another."
            )
        yield f"{len(self):,} labels: {tally}"
        spellings = defaultdict(list)
        for label in sorted(self._counts):
            spellings[loosely(label)].append(shown(label))
        if alike := [" and ".join(each) for each in spellings.values() if each[1:]]:
            yield f"Warning: these are learnt as different labels: {some(alike)}. To join them, use `apply`."

    def check(self, corpus: str, records: Iterable[Record]) -> None:
        """Of a dev or test corpus."""
        unknown: defaultdict[str, list[str]] = defaultdict(list)
        for record in records:
            self._check_texts(record)
            if (label := record.data["label"]) is not None and label not in self._counts:
                unknown[label].append(record.source)
        if unknown:
            places = (
                f"{shown(label)} ({counted(len(sources), 'example')}, first at {sources[0]})"
                for label, sources in unknown.items()
            )
            raise UserError(
                f"'{corpus}' has {counted(len(unknown), 'label')} that the training data lacks, and that no "
                f"model could give: {some(places)}. {_hint(next(iter(unknown)), self._counts)} Add training "
                "examples, split with `stratify_by: label`, or map or drop such rows with `apply`."
            )

    def _check_texts(self, record: Record) -> None:
        first = self._first = self._first or record
        ours, theirs = (SHAPES[len(texts(each.data))] for each in (record, first))
        if ours != theirs:
            raise UserError(
                f"{record.source} has {ours}, and the training example {first.source} has {theirs}. "
                "Name `text_b` in the `columns` of all this entry's corpora, or of none."
            )


def loosely(label: str) -> str:
    return fold(label).removesuffix(".0")


def _hint(label: str, known: Collection[str]) -> str:
    if alike := [each for each in known if loosely(each) == loosely(label)]:
        return suggest(alike[0], alike)
    return f"Training has {some(map(shown, sorted(known)))}."
