"""Run in the mindspore environment: KenLM's probability of each word after some contexts."""

import json
import sys
from pathlib import Path

from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary

from corpusmill.speech.evaluate.language_model import ARPA, read_words

folder, found = Path(sys.argv[1]), {}
words = [word for word in read_words(folder) if word != "<s>"]
model = KenLM(str(folder / ARPA), Dictionary(words))
for context in sys.argv[2:]:
    state = model.start(False)
    for word in context.split():
        state, _ = model.score(state, words.index(word))
    found[context] = {word: 10 ** model.score(state, index)[1] for index, word in enumerate(words)}
print(json.dumps(found))
