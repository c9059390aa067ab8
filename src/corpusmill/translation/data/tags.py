"""A corpus's tag: a word before each of its source sentences, with one space after it."""

from collections.abc import Collection

ALIGNED_SPACE = " ▁ "


def tagged(tag: str | None, text: str) -> str:
    return f"{tag} {text}" if tag and text else text


def split_tag(text: str, tags: Collection[str], space: str = " ") -> tuple[str, str]:
    """The tag, or else nothing, and the rest. Aligned text has its own `space`, and a word in tokens."""
    first, found, rest = text.partition(space)
    return (first, rest) if found and first.replace(" ", "") in tags else ("", text)
