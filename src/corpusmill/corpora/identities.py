"""What makes two records the same, told from a record's own keys."""

from typing import Any, NamedTuple

from corpusmill.corpora.filters.training import fold


class Identity(NamedTuple):
    kind: str
    """Only records of one kind are compared."""
    key: str


def identity(data: dict[str, Any]) -> Identity | None:
    """Case, spacing and labels make no difference. The kinds that may carry any column come first."""
    if "samples_digest" in data:  # The same samples in any container, or cut out of any file.
        return Identity("audio", data["samples_digest"])
    if "audio_sha256" in data:
        return Identity("audio", f"{data['audio_sha256']}:{data.get('offset', 0.0)}:{data['duration']}")
    if "text_a" in data:
        return Identity("example", _folded(data["text_a"], data.get("text_b", "")))
    if isinstance(data.get("text"), str):
        return Identity("document", fold(data["text"]))
    if "input_ids" in data:
        return Identity("token ids", str(data["input_ids"]))
    if "options" in data:
        return Identity("example", _folded(data["article"], data["question"], *data["options"]))
    if "question" in data:
        return Identity("question", fold(data["question"]).rstrip("? "))
    return (
        Identity("document's sentences", fold(" ".join(data["sentences"]))) if "sentences" in data else None
    )


def _folded(*texts: str) -> str:
    return "\t".join(map(fold, texts))
