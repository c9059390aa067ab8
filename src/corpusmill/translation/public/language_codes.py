"""A multilingual model's own code for a language, from the name that the corpora have for it."""

from collections.abc import Collection

from langcodes import Language, LanguageTagError

from corpusmill.core.errors import UserError, suggest
from corpusmill.corpora.filters.language_codes import normal_tag


def _parsed(code: str) -> Language | None:
    try:
        return Language.get(code).prefer_macrolanguage()
    except LanguageTagError:
        return None


def is_same_language(one: str, other: str) -> bool:
    first, second = _parsed(one), _parsed(other)
    return bool(first and second and first.language and first.language == second.language)


def choose_code(language: str, given: str | None, codes: Collection[str], key: str) -> str:
    """`given` is the value of `key`. Without it, exactly one of `codes` must fit."""
    if given is not None:
        if (bare := given.strip("<>_")) not in codes:
            raise UserError(f"`{key}`: the model has no language code '{given}'. {suggest(bare, codes)}")
        return bare
    fitting = [code for code in codes if normal_tag(code) == normal_tag(language)] or _fitting(
        language, codes
    )
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise UserError(f"To the model, {language} could be {' or '.join(fitting)}. Give one as `{key}`.")
    raise UserError(
        f"The model has no code for the language '{language}'. Give its own as `{key}`, or name another "
        f"model. Its codes are: {', '.join(sorted(codes))}."
    )


def _fitting(language: str, codes: Collection[str]) -> list[str]:
    """A script tells codes apart, and so does a territory: zh-TW is written in Hant."""
    found = sorted(code for code in codes if is_same_language(code, language))
    wanted = _parsed(language)
    if wanted and (wanted.script or (wanted.territory and found[1:])):
        script = wanted.maximize().script
        return [code for code in found if Language.get(code).script in (None, script)]
    return found
