"""Which filters each kind of record takes."""

from collections.abc import Sequence

from corpusmill.core.settings import wrong_key
from corpusmill.corpora.filters.settings import Filters

PAIRS, DOCUMENTS, UTTERANCES, WITHOUT_TEXT = (
    "sentence pairs",
    "documents",
    "utterances",
    "pretraining records",
)
# These are read in batches.
SENTENCE_KINDS = (PAIRS, "lines")
OF_PAIRS = ("max_ratio", "drop_identical", "drop_misaligned", "min_similarity", "similarity")


def measures(filters: Filters, kind: str) -> bool:
    """Whether any of them is applied by `derived/measuring.py`."""
    return bool(filters.measuring or (kind == DOCUMENTS and filters.drop_wrong_language))


def check_languages(languages: Sequence[str], kind: str) -> None:
    if kind == DOCUMENTS and languages[1:]:
        raise wrong_key("languages", "documents are in one language. Name that, as in [de].")
    if languages and kind not in (*SENTENCE_KINDS, DOCUMENTS):
        raise wrong_key("languages", f"this is for pairs, lines and documents, not for {kind}. Remove it.")


def check_for_kind(filters: Filters, tag: str | None, kind: str, languages: Sequence[str]) -> None:
    if tag and kind not in SENTENCE_KINDS:
        raise wrong_key("tag", f"this is for pairs and lines, not for {kind}. Remove it.")
    for key in (*filters.on_text, *filters.measuring):
        if key in OF_PAIRS and kind == "lines":
            if getattr(filters, key) is not False:
                raise wrong_key(f"filters.{key}", "this compares the two sides of a pair. Remove it.")
        elif owners := _owners_if_other(key, kind):
            raise wrong_key(f"filters.{key}", f"this is for {owners}, not for {kind}. Remove it.")
        elif key in OF_PAIRS and key in filters.measuring and languages[2:]:
            problem = "this compares two languages. Set it on a corpus that is made `from` this one"
            raise wrong_key(f"filters.{key}", f"{problem}, with two `languages`.")
    if filters.drop_wrong_language and languages[2:]:
        raise wrong_key("filters.drop_wrong_language", "each model checks its two languages. Remove it.")
    if filters.drop_wrong_language and not languages:
        raise wrong_key("languages", "`drop_wrong_language` needs the language, as in [de].")


def _owners_if_other(key: str, kind: str) -> str | None:
    """The kinds that a key is for, in words, unless `kind` is among them."""
    if key in OF_PAIRS:
        takes, owners = kind == PAIRS, "pairs"
    elif key.endswith(("_duration", "_per_second", "_silence", "_clipping")):
        takes, owners = kind == UTTERANCES, UTTERANCES
    else:
        takes, owners = {
            "drop_low_quality": (kind == DOCUMENTS, DOCUMENTS),
            "drop_wrong_language": (kind in (*SENTENCE_KINDS, DOCUMENTS), "pairs, lines and documents"),
            "drop_near_duplicates": (kind not in (UTTERANCES, WITHOUT_TEXT), "texts"),
            "decontaminate": (kind != WITHOUT_TEXT, "records with text"),
            "drop_bad_words": (kind != WITHOUT_TEXT, "records with text"),
        }.get(key, (kind in SENTENCE_KINDS, "pairs and lines"))
    return None if takes else owners
