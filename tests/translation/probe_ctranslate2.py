"""Export a model without quantising it, and print the log-probability that CTranslate2 gives each pair."""

import json
import sys
from pathlib import Path

import ctranslate2
from sentencepiece import SentencePieceProcessor

from corpusmill.translation.export.ctranslate import export

model, pairs, folder = map(Path, sys.argv[1:])
export(model, folder / "exported", folder, quantization="float32")
sides = zip(*(line.split("\t") for line in pairs.read_text().splitlines()), strict=True)
pieces = [
    SentencePieceProcessor(str(folder / "exported" / name)).encode(list(side), out_type=str)
    for name, side in zip(("source.spm", "target.spm"), sides, strict=True)
]
scored = ctranslate2.Translator(str(folder / "exported")).score_batch(*pieces)
print(json.dumps([sum(each.log_probs) for each in scored]))
