"""Which of the models that an entry names are public ones, and where those come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.hub import HUB_NAME
from corpusmill.core.pretrained.sources import Source
from corpusmill.core.steps.step import Surroundings
from corpusmill.corpora.paths import at_home
from corpusmill.corpora.public_models import find_public_model
from corpusmill.translation.public.settings import PublicTranslation
from corpusmill.translation.roles import Request, Wish
from corpusmill.translation.settings import entry_of
from corpusmill.translation.starts import require_direction


@dataclass(frozen=True)
class Public:
    source: Source
    root: Source
    """What it was before any fine-tuning here, and so can be checked before a trainer starts."""
    languages: Sequence[str]
    wish: Mapping[str, Any]
    """The keys of `Wish` that the config gives it."""
    tags: Sequence[str] = ()
    """Those that it has learnt. It is shown no others."""
    wording: str = ""
    """What its check writes."""
    converted: str | None = None
    """Its folder for CTranslate2, if it is to run in that."""


PublicsOf = Callable[[str], Mapping[str, Public]]
"""Another entry's public models, by name."""


def find_public(
    request: Request, key: str, languages: Sequence[str], around: Surroundings, publics_of: PublicsOf
) -> Public | None:
    """None for a Marian model, and for a name that is no model's."""
    given, wish = request.model or "", request.part(Wish)
    if (home := entry_of(given)) in around.models:
        theirs = publics_of(home).get(given.removeprefix(home).strip("/") or "teacher-0")
        if theirs:
            require_direction(given, key, theirs.languages, languages)
        return theirs and replace(theirs, wish={**theirs.wish, **wish})
    if not _is_public(given, bool(wish or request.model_revision)):
        return None
    source = find_public_model(given, request.model_revision, key, ("translation",), around)
    return Public(source, source, languages, wish)


def _is_public(given: str, has_own_keys: bool) -> bool:
    if (path := at_home(given)).exists():
        return (path / "config.json").is_file() and not any(path.glob("*.npz"))
    if not HUB_NAME.fullmatch(given) or given.endswith(".npz") or given.startswith("translation/"):
        return False
    # Without those keys, a bare word or a path into a folder that is here is a mistyped path.
    return has_own_keys or not path.parent.is_dir()


def find_own(entry: PublicTranslation, key: str, around: Surroundings, publics_of: PublicsOf) -> Public:
    """An entry's own `model`, which cannot be Marian's."""
    given, languages, path = entry.model, [entry.src, entry.trg], at_home(entry.model)
    if found := find_public(entry, key, languages, around, publics_of):
        return found
    if entry_of(given) in around.models or path.suffix == ".npz" or any(path.glob("*.npz")):
        raise UserError(f"{key}: {given} is no transformers model. Name a Marian model under `teachers`.")
    source = find_public_model(given, entry.model_revision, key, ("translation",), around)
    return Public(source, source, languages, entry.part(Wish))
