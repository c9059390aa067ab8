"""The row that an utterance has in a file of predictions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.core.io.compression import open_zst
from corpusmill.corpora.carried import RESERVED, carrying

Row = dict[str, Any]


def utterances(records: Path) -> Iterator[Row]:
    with open_zst(records) as lines:
        yield from (data for _, data, _ in map(json.loads, lines))


def prediction(utterance: Row, found: Row) -> Row:
    """Where the utterance is, what was `found` of it, and its further columns."""
    place = {
        "audio_filepath": utterance["audio_filepath"],
        "offset": utterance.get("offset", 0.0),
        "duration": utterance["duration"],
    }
    place |= {"channel": utterance["channel"]} if "channel" in utterance else {}
    own = (*place, *RESERVED, "text", "id", "speaker")
    columns = {key: value for key, value in utterance.items() if key not in own}
    return carrying(
        place | found, columns, also_taken=("greedy", "source")
    )  # Others tell a row's kind by these.
