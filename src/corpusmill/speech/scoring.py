"""WER and CER by jiwer, beside those of always giving the commonest training transcript."""

from collections import Counter
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import jiwer

from corpusmill.core.files import read_json_lines
from corpusmill.core.scores import Measurement, Predictions, data_signature, ratio


def commonest_transcript(manifest: Path) -> str:
    return str(Counter(row["text"] for row in read_json_lines(manifest)).most_common(1)[0][0])


def measure(predictions: Predictions, constant: str) -> Iterator[Measurement]:
    references = [row["reference"] for row in predictions]
    data = data_signature((row["recording"], row["reference"]) for row in predictions)
    signature = f"jiwer:{metadata.version('jiwer')}|norm:lower-nopunct|{data}"
    systems = (
        ("jasper", [row["hypothesis"] for row in predictions], "decode:greedy|"),
        ("baseline-constant", [constant] * len(references), ""),
    )
    for model, hypotheses, decoding in systems:
        for metric, align in (("wer", jiwer.process_words), ("cer", jiwer.process_characters)):
            edits = [align(*pair) for pair in zip(references, hypotheses, strict=True)]
            errors = [each.substitutions + each.deletions + each.insertions for each in edits]
            lengths = [each.hits + each.substitutions + each.deletions for each in edits]
            yield ratio(model, metric, decoding + signature, errors, lengths)
