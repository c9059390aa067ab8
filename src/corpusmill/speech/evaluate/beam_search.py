"""CTC beam search over the words of a language model, by flashlight-text."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from flashlight.lib.text import decoder, dictionary
from flashlight.lib.text.decoder.kenlm import KenLM
from numpy.typing import NDArray

from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.evaluate.language_model import ARPA, read_words, spell
from corpusmill.speech.evaluate.search_weights import Weights

# Hypotheses this far below the best are dropped, and so are a frame's less likely labels.
THRESHOLD, LABELS_TRIED = 25.0, 50
# flashlight's trie holds no more words with one spelling.
MOST_HOMOGRAPHS = 6
# The search remembers each frame's beam, and never merges hypotheses that differ in an early word.
LONGEST_PIECE = 3000
IMPOSSIBLE = -1e4


class BeamSearch:
    def __init__(self, language_model: Path, labels: Labels, beam_size: int) -> None:
        spellings, _ = spell(read_words(language_model), labels, "the language model")
        self._spellings, self._beam_size, self._blank = list(spellings.values()), beam_size, labels.blank
        self._spaced = " " in labels.codes
        self._space = labels.codes.get(" ", len(labels))
        self._model = KenLM(str(language_model / ARPA), dictionary.Dictionary(list(spellings)))
        self._trie = decoder.Trie(len(labels) + 1, self._space)
        no_context, seen = self._model.start(True), Counter[str]()
        for index, spelling in enumerate(self._spellings):
            seen[spelling] += 1
            if seen[spelling] <= MOST_HOMOGRAPHS:
                _, score = self._model.score(no_context, index)
                self._trie.insert([*labels.encode(spelling), self._space], index, score)
        self._trie.smear(decoder.SmearingMode.MAX)

    def transcribe(self, log_probs: NDArray[np.float32], weights: Weights) -> str:
        """`log_probs` is frames by labels."""
        if not self._spaced:
            # A blank then ends a word. Its two columns would be counted twice if paths were summed.
            log_probs = np.column_stack([log_probs, log_probs[:, self._blank]])
        options = decoder.LexiconDecoderOptions(
            beam_size=self._beam_size,
            beam_size_token=LABELS_TRIED,
            beam_threshold=THRESHOLD,
            lm_weight=weights.lm_weight,
            word_score=weights.word_score,
            unk_score=-math.inf,
            sil_score=0,
            log_add=self._spaced,
            criterion_type=decoder.CriterionType.CTC,
        )
        search = decoder.LexiconDecoder(
            options, self._trie, self._model, self._space, self._blank, -1, [], False
        )
        # A word is complete only at a space, and no transcript ends in one.
        last = np.where(np.arange(log_probs.shape[1]) == self._space, 0, IMPOSSIBLE)
        words: list[str] = []
        for piece in self._pieces(log_probs):
            frames = np.ascontiguousarray(np.vstack([piece, last]), np.float32)
            found = search.decode(frames.ctypes.data, *frames.shape)
            # flashlight orders equal scores by their addresses in memory.
            best = (each.words for each in found if each.score == found[0].score)
            words += min([self._spellings[word] for word in path if word >= 0] for path in best)
        return (" " if self._spaced else "").join(words)

    def _pieces(self, log_probs: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
        """Cut where a word most surely ends."""
        while len(log_probs) > LONGEST_PIECE:
            start = LONGEST_PIECE // 2
            cut = start + int(log_probs[start:LONGEST_PIECE, self._space].argmax())
            yield log_probs[:cut]
            log_probs = log_probs[cut:]
        yield log_probs
