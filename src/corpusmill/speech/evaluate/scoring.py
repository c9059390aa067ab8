"""WER and CER by jiwer, beside those of always giving the commonest training transcript."""

from collections import Counter
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import jiwer

from corpusmill.core.io.files import read_json_lines, read_versioned
from corpusmill.core.scoring.scores import Measurement, Predictions, data_signature, ratio
from corpusmill.speech.evaluate.normalisers import normaliser_named
from corpusmill.speech.evaluate.search_weights import SEARCH_VERSION


def commonest_transcript(manifest: Path) -> str:
    return str(Counter(row["text"] for row in read_json_lines(manifest)).most_common(1)[0][0])


def describe_search(record: Path) -> str:
    """The beam search's part of a signature."""
    search = read_versioned(record, SEARCH_VERSION)
    return (
        f"decode:beam|beam:{search['beam_size']}|lm:{search['language_model_sha256'][:12]}"
        f"|lm-weight:{search['lm_weight']:g}|word-score:{search['word_score']:g}"
        f"|tuned:{'dev' if search['tuned'] else 'no'}|{search['decoder']}"
    )


def measure(
    predictions: Predictions,
    constant: str | None,
    search: str | None = None,
    system: str = "jasper",
    normaliser: str | None = None,
) -> Iterator[Measurement]:
    """With a `normaliser` the predictions have been through it, and the `constant` has not."""
    references = [row["reference"] for row in predictions]
    data = data_signature((row["recording"], row["reference"]) for row in predictions)
    signature = f"jiwer:{metadata.version('jiwer')}|norm:{normaliser or 'labels'}|{data}"
    systems = [(system, [row.get("greedy", row)["hypothesis"] for row in predictions], "decode:greedy|")]
    if search:
        systems.append(("jasper-lm", [row["hypothesis"] for row in predictions], f"{search}|"))
    if constant is not None:
        constant = normaliser_named(normaliser)(constant) if normaliser else constant
        systems.append(("baseline-constant", [constant] * len(references), ""))
    for model, hypotheses, decoding in systems:
        for metric, align in (("wer", jiwer.process_words), ("cer", jiwer.process_characters)):
            edits = [align(*pair) for pair in zip(references, hypotheses, strict=True)]
            errors = [each.substitutions + each.deletions + each.insertions for each in edits]
            lengths = [each.hits + each.substitutions + each.deletions for each in edits]
            yield ratio(model, metric, decoding + signature, errors, lengths)
