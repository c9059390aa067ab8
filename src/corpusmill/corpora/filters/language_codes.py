"""Language codes, as the steps that treat some languages apart compare them."""

from typing import Any

# The three-letter codes of the languages whose scripts need a treatment of their own.
TWO_LETTERS = {"zho": "zh", "chi": "zh", "cmn": "zh", "yue": "zh", "jpn": "ja", "kor": "ko"}
TWO_LETTERS |= {"tha": "th", "lao": "lo", "khm": "km", "mya": "my"}


def normal_tag(tag: str) -> str:
    return tag.strip().lower().replace("_", "-")


def base_language(code: str) -> str:
    base = normal_tag(code).partition("-")[0]
    return TWO_LETTERS.get(base, base)


def is_cjk(language: Any) -> bool:
    return base_language(str(language)) in ("zh", "ja", "ko")
