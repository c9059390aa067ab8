"""BERT's training instances: next-sentence pairs with masked words (Devlin et al. 2019)."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from corpusmill.pretraining.data_settings import Instances
from corpusmill.pretraining.wordpiece import SPECIAL

Document = Sequence[Sequence[int]]
"""Its sentences, each as piece ids. Neither it nor any of them is empty."""
Features = dict[str, list[int] | list[float]]


class InstanceMaker:
    def __init__(self, ids: Mapping[str, int], settings: Instances) -> None:
        self._settings = settings
        self._cls, self._sep, self._mask = ids["[CLS]"], ids["[SEP]"], ids["[MASK]"]
        self._ordinary = [index for piece, index in ids.items() if piece not in SPECIAL]

    def instances(self, documents: Sequence[Document], index: int, random: Random) -> Iterator[Features]:
        """One pass over `documents[index]`. The others supply the false next sentences."""
        room = self._settings.max_seq_length - 3
        document, start = documents[index], 0
        while start < len(document):
            target = random.randint(2, room) if random.random() < self._settings.short_seq_prob else room
            end = _end_of_span(document, start, target)
            middle = random.randint(start + 1, max(start + 1, end - 1))
            first = _join(document[start:middle])
            is_random = middle == end or random.random() < 0.5
            if is_random:
                # Any but this document; an evaluation corpus may have only the one.
                other = documents[(index + random.randint(1, max(1, len(documents) - 1))) % len(documents)]
                begin = random.randrange(len(other))
                second = _join(other[begin : _end_of_span(other, begin, target - len(first))])
            else:
                second = _join(document[middle:end])
            # Sentences that a false pair did not use begin the next one.
            start = middle if is_random else end
            yield self._features(*_fit(first, second, room, random), is_random, random)

    def _features(self, first: list[int], second: list[int], is_random: bool, random: Random) -> Features:
        tokens = [self._cls, *first, self._sep, *second, self._sep]
        candidates = [*range(1, len(first) + 1), *range(len(first) + 2, len(tokens) - 1)]
        most = self._settings.max_predictions_per_seq
        count = min(most, len(candidates), max(1, round(len(tokens) * self._settings.masked_lm_prob)))
        positions = sorted(random.sample(candidates, count))
        originals = [tokens[position] for position in positions]
        for position in positions:
            if (draw := random.random()) < 0.8:
                tokens[position] = self._mask
            elif draw < 0.9:
                tokens[position] = random.choice(self._ordinary)
        padding, unused = [0] * (self._settings.max_seq_length - len(tokens)), [0] * (most - count)
        return {
            "input_ids": tokens + padding,
            "input_mask": [1] * len(tokens) + padding,
            "segment_ids": [0] * (len(first) + 2) + [1] * (len(second) + 1) + padding,
            "masked_lm_positions": positions + unused,
            "masked_lm_ids": originals + unused,
            "masked_lm_weights": [1.0] * count + [0.0] * len(unused),
            "next_sentence_labels": [int(is_random)],
        }


def _end_of_span(document: Document, start: int, target: int) -> int:
    """Past the first sentence from `start` on that brings the length to `target`."""
    end, length = start + 1, len(document[start])
    while end < len(document) and length < target:
        length += len(document[end])
        end += 1
    return end


def _join(sentences: Document) -> list[int]:
    return [piece for sentence in sentences for piece in sentence]


def _fit(first: list[int], second: list[int], room: int, random: Random) -> tuple[list[int], list[int]]:
    """Shorten the longer segment first, each piece from a random end."""
    keep_first = min(len(first), max(room - len(second), (room + 1) // 2))
    return _trim(first, keep_first, random), _trim(second, min(len(second), room - keep_first), random)


def _trim(pieces: list[int], keep: int, random: Random) -> list[int]:
    front = random.getrandbits(len(pieces) - keep).bit_count()
    return pieces[front : front + keep]
