"""A hypothesis set against its reference, word by word."""

from itertools import zip_longest
from typing import Any

import jiwer


def align(reference: str, hypothesis: str) -> dict[str, Any]:
    """jiwer's edits. Each item of `alignment` is an operation, the reference's word and the hypothesis's."""
    edits = jiwer.process_words(reference, hypothesis)
    (said,), (written,), (chunks,) = edits.references, edits.hypotheses, edits.alignments
    return {
        "hypothesis": hypothesis,
        "substitutions": edits.substitutions,
        "deletions": edits.deletions,
        "insertions": edits.insertions,
        "alignment": [
            [chunk.type, *words]
            for chunk in chunks
            for words in zip_longest(
                said[chunk.ref_start_idx : chunk.ref_end_idx],
                written[chunk.hyp_start_idx : chunk.hyp_end_idx],
                fillvalue="",
            )
        ],
    }
