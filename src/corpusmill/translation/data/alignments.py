"""Word alignments of a corpus, and the shortlist.

Aligned text is in the form that OpusTrainer joins again without loss: tokens between spaces, with a token
of its own for each of the text's spaces. Links count those tokens too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
import regex

from corpusmill.core.steps.job import Job
from corpusmill.corpora.ledger import account
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.sizes import Sizes
from corpusmill.translation.data.aligner import Lexicon, Pair, align, blocks, learn
from corpusmill.translation.data.shards import merged, numbered, own_share, read_text, sample, write_text
from corpusmill.translation.data.vocab import load_vocabulary
from corpusmill.translation.model.folders import vocabs_of

SPACE = "▁"
# Scripts without spaces are aligned by character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
TOKEN = regex.compile(rf"{SPACE}|[^\W{UNSPACED}]+|\S\p{{M}}*")
LINKS = re.compile(r"[0-9]{1,9}-[0-9]{1,9}( [0-9]{1,9}-[0-9]{1,9})*")
SHORTLIST_CANDIDATES = 100
# Later tokens get no link: a pair takes memory for each source token times each target token.
MAX_TOKENS = 600


def tokenize(text: str) -> list[str]:
    return TOKEN.findall(SPACE.join(text.replace(SPACE, " ").split())) or [SPACE]


def _words(tokens: Sequence[str]) -> dict[int, int]:
    """By position, a number for each token that is no space."""
    words = {
        place: crc32(token.lower().encode()) or 1
        for place, token in enumerate(tokens[:MAX_TOKENS])
        if token != SPACE
    }
    return words or {0: 1}


def learn_lexicons(job: Job, destination: Path) -> None:
    sides = (
        map(tokenize, line.split("\t")) for line in sample(job.input("pairs"), job.setting("align_sample"))
    )
    pairs: list[Pair] = [([*_words(source).values()], [*_words(target).values()]) for source, target in sides]
    with destination.open("wb") as file:
        for lexicon in (learn(pairs), learn([(target, source) for source, target in pairs])):
            np.save(file, lexicon.keys)
            np.save(file, lexicon.probabilities)


def align_shard(job: Job, destination: Path) -> None:
    with job.input("lexicons").open("rb") as file:
        forward, backward = (Lexicon(np.load(file), np.load(file)) for _ in range(2))
    lines = own_share(job, read_text(job.input("pairs")))
    write_text(destination, (row for block in blocks(lines) for row in _aligned(forward, backward, block)))


def _aligned(forward: Lexicon, backward: Lexicon, lines: Sequence[str]) -> Iterator[str]:
    tokens = [[tokenize(side) for side in line.split("\t")] for line in lines]
    words = [(_words(source), _words(target)) for source, target in tokens]
    found = align(forward, backward, [([*source.values()], [*target.values()]) for source, target in words])
    for sides, (source, target), links in zip(tokens, words, found, strict=True):
        source_places, target_places = list(source), list(target)
        column = " ".join(f"{source_places[one]}-{target_places[other]}" for one, other in links)
        yield "\t".join([*map(" ".join, sides), column])


def alignment_fault(source: str, target: str, links: str) -> str | None:
    """Marian would train on any of these without a word."""
    if not links:
        return "alignment_empty"
    if not LINKS.fullmatch(links):
        return "alignment_invalid"
    places = list(map(int, links.replace("-", " ").split()))
    if max(places[::2]) >= len(source.split()) or max(places[1::2]) >= len(target.split()):
        return "alignment_out_of_range"
    return None


def judge_aligned(where: str, source: str, target: str, links: str) -> Record | Drop:
    data = {"source": source, "target": target, "alignment": links}
    reason = alignment_fault(source, target, links)
    return Drop(where, reason, data) if reason else Record(where, data)


def gather_aligned(job: Job) -> None:
    lines = zip(numbered(job, "pairs"), merged(job.inputs("alignments")), strict=True)
    entries = (judge_aligned(where, *line.split("\t")) for (where, _), line in lines)
    sizes, remedy = Sizes(job), "Check that its two sides are translations."
    kept = sizes.keeping(
        account(job, sizes.reading(sizes.blocks(entries)), what="The aligned text", remedy=remedy)
    )
    write_text(job.output("aligned"), ("\t".join(pair.data.values()) for pair in kept))


def write_shortlist(job: Job, destination: Path) -> None:
    """Each source piece's likeliest target pieces, as Marian reads them: target, source, probability."""
    source, target = map(load_vocabulary, vocabs_of(job.inputs("vocabs")))
    sides = (line.split("\t") for line in sample(job.input("pairs"), job.setting("align_sample")))
    # One is added to each piece's number, since 0 is the null word.
    pairs: list[Pair] = [(_pieces(source.encode(one)), _pieces(target.encode(other))) for one, other in sides]
    lexicon = learn(pairs)
    given, made = np.divmod(lexicon.keys, np.uint64(1 << 32))
    order = np.lexsort((-lexicon.probabilities, given))
    ranks = np.arange(len(order)) - np.searchsorted(given, given)
    with destination.open("w", encoding="utf-8", newline="\n") as table:
        for cell in order[(ranks < SHORTLIST_CANDIDATES) & (given > 0)]:
            pieces = target.id_to_piece(int(made[cell]) - 1), source.id_to_piece(int(given[cell]) - 1)
            table.write(f"{' '.join(pieces)} {lexicon.probabilities[cell]:.6f}\n")


def _pieces(numbers: Iterable[int]) -> list[int]:
    return [number + 1 for number in numbers][:MAX_TOKENS] or [1]
