"""Run in the mindspore environment: the beam search, beside a sum over every CTC path."""

import json
import sys
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary

from corpusmill.speech.data.transcripts import BLANK, Labels
from corpusmill.speech.evaluate.beam_search import BeamSearch
from corpusmill.speech.evaluate.language_model import ARPA, WORDS
from corpusmill.speech.evaluate.search_weights import Weights

UNIGRAMS = {"<s>": -99, "</s>": -1, "A": -0.9, "AB": -0.6, "ABBA": -1.2, "BB": -0.4}
BIGRAMS = {("<s>", "A"): -0.1, ("A", "AB"): -2.0, ("AB", "</s>"): -0.2}
BACKOFF, FRAMES = -0.3, 6

folder = Path(sys.argv[1])
(folder / WORDS).write_text("".join(f"{word}\n" for word in UNIGRAMS))
(folder / ARPA).write_text(
    f"\\data\\\nngram 1={len(UNIGRAMS)}\nngram 2={len(BIGRAMS)}\n\n\\1-grams:\n"
    + "".join(f"{score}\t{word}\t{BACKOFF}\n" for word, score in UNIGRAMS.items())
    + "\n\\2-grams:\n"
    + "".join(f"{score}\t{' '.join(pair)}\n" for pair, score in BIGRAMS.items())
    + "\n\\end\\\n"
)


def loads(path):
    try:
        KenLM(str(path), Dictionary())
    except RuntimeError:
        return False
    return True


def likeliest(log_probs, labels, weights):
    paths = np.array(list(product(range(len(labels)), repeat=FRAMES)))
    sentences = defaultdict(float)
    for path, probability in zip(paths, np.exp(log_probs[range(FRAMES), paths].sum(axis=1)), strict=True):
        sentences[labels.collapse(path)] += probability

    def score(text):
        words = text.upper().split()
        if not UNIGRAMS.keys() >= set(words):
            return -np.inf
        prior = sum(
            BIGRAMS.get(pair, BACKOFF + UNIGRAMS[pair[1]]) for pair in pairwise(["<s>", *words, "</s>"])
        )
        return np.log(sentences[text]) + weights.lm_weight * prior + weights.word_score * len(words)

    return max(sentences, key=score)


def spoken(path, labels):
    """`-` is the blank."""
    codes = [labels.blank if character == "-" else labels.codes[character] for character in path]
    return np.log(np.eye(len(labels))[codes] * 0.99 + 0.002).astype(np.float32)


result = {"found": [], "likeliest": []}
random = np.random.default_rng(0)
for symbols in [(BLANK, " ", "a", "b"), ("b", BLANK, "a", " "), (" ", "a", "b", BLANK)] * 12:
    labels, weights = Labels(symbols), Weights(random.uniform(0, 3), random.uniform(-1, 5))
    log_probs = np.log(random.dirichlet([0.7] * 4, FRAMES)).astype(np.float32)
    result["found"].append(BeamSearch(folder, labels, 1000).transcribe(log_probs, weights))
    result["likeliest"].append(likeliest(log_probs, labels, weights))

result["long"] = BeamSearch(folder, labels, 8).transcribe(spoken("ab a ab-ba- " * 700, labels), Weights(1, 0))
unspaced = Labels(("a", "b", BLANK))
search = BeamSearch(folder, unspaced, 50)
result["unspaced"] = [
    search.transcribe(spoken(path, unspaced), Weights(1, 0)) for path in ("ab-ba", "aabb", "-")
]
result["loads"] = {
    kind: sorted(set(map(loads, folder.glob(f"*.{kind}")))) for kind in ("accepted", "refused")
}
print(json.dumps(result))
