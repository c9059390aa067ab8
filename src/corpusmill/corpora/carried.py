"""A user's further columns, which travel with a record to its prediction."""

from collections.abc import Iterable, Mapping
from typing import Any

# Later steps tell what a record is by these.
RESERVED = {"_corpus", "audio_sha256", "samples_digest", "text_filepath", "wikitext"}


def carrying(
    own: dict[str, Any], columns: Mapping[str, Any], also_taken: Iterable[str] = ()
) -> dict[str, Any]:
    """A record or a prediction with further columns. One whose name is taken is renamed."""
    taken = {*own, *RESERVED, *also_taken}
    return own | {f"carried_{key}" if key in taken else key: value for key, value in columns.items()}
