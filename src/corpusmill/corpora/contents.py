"""What each corpus of a config holds, as far as that is known before anything is read."""

import glob
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from corpusmill.core.errors import suggest
from corpusmill.core.settings import within, wrong_key
from corpusmill.corpora.derived.settings import Derived
from corpusmill.corpora.filters.kinds import WITHOUT_TEXT, check_for_kind, check_languages
from corpusmill.corpora.filters.language_codes import names_among
from corpusmill.corpora.further_references import are_references
from corpusmill.corpora.markup.segments import may_hold_references
from corpusmill.corpora.paths import at_home
from corpusmill.corpora.settings import EXAMPLES, SENTENCE_KINDS, Corpus

FROM, DECONTAMINATE, BAD_WORDS = "from", "filters.decontaminate", "filters.drop_bad_words"
Links = Mapping[str, Sequence[str]]
"""By corpus, the others that it names under one key."""


@dataclass(frozen=True)
class Contents:
    kinds: Sequence[str]
    """What its records are, and then what else they can serve as."""
    format: str
    """Of its raw files. Of a join, the first."""
    languages: Sequence[str] = ()
    tags: Sequence[str] = ()
    carries: bool = False
    """Whether its pairs may have further columns."""
    is_derived: bool = False

    @property
    def kind(self) -> str:
        return self.kinds[0]

    def __str__(self) -> str:
        return f"a {'derived' if self.is_derived else f'`{self.format}`'} corpus of {self.kind}"


def contents_of(entries: Mapping[str, Corpus | Derived]) -> dict[str, Contents]:
    """Of every corpus and every part, each after those that it is made from."""
    sources = {name: entry.from_ if isinstance(entry, Derived) else [] for name, entry in entries.items()}
    for name, entry in entries.items():
        for part in entry.split if isinstance(entry, Derived) else ():
            if sources.setdefault(f"{name}.{part}", [name]) != [name] or f"{name}.{part}" in entries:
                raise wrong_key(
                    f"corpora.{name}.split", f"another corpus is called {name}.{part}. Rename one."
                )
    held_out = {name: entries[name].filters.decontaminate if name in entries else [] for name in sources}
    lists = {name: entries[name].filters.drop_bad_words if name in entries else [] for name in sources}
    links = {DECONTAMINATE: held_out, BAD_WORDS: lists, FROM: sources}
    for key, named in links.items():
        for name, others in named.items():
            for other in (other for other in others if other not in sources):
                raise wrong_key(
                    f"corpora.{name}.{key}", f"there is no corpus '{other}'. {suggest(other, sources)}"
                )
    found: dict[str, Contents] = {}
    for name in _parents_first(links, entries):
        with within(f"corpora/{name}"):
            for other in held_out[name]:
                if found[other].kind == WITHOUT_TEXT or other in sources[name]:
                    why = "is under `from` too" if other in sources[name] else "holds no text"
                    raise wrong_key(DECONTAMINATE, f"'{other}' {why}. Name the corpora that are scored.")
            for other in (other for other in lists[name] if "lines" not in found[other].kinds):
                raise wrong_key(BAD_WORDS, f"'{other}' is {found[other]}. Name a `lines` corpus of words.")
            if isinstance(given := entries.get(name), Corpus):
                found[name] = _of_files(given)
            else:
                parents_hold = {parent: found[parent] for parent in sources[name]}
                found[name] = _of_derived(given, parents_hold) if given else found[sources[name][0]]
    return found


def _parents_first(links: Mapping[str, Links], entries: Container[str]) -> list[str]:
    parents = {name: [other for named in links.values() for other in named[name]] for name in links[FROM]}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as cycle:
        names = cycle.args[1]
        keys = [
            f"{name}.{key}"
            for key, named in links.items()
            for name in names
            if name in entries and {*named[name]} & {*names}
        ]
        raise wrong_key(
            f"corpora.{keys[0]}",
            f"these corpora are made from each other, in a circle: {' -> '.join(names)}. Remove a link.",
        ) from None


def _of_files(corpus: Corpus) -> Contents:
    also = {"documents": ["lines"], "lines": ["documents"]}.get(corpus.kind, []) if corpus.headings else []
    if corpus.kind == EXAMPLES and "text_b" in corpus.headings:
        also = ["MNLI examples", "QQP examples"]
    tags, carries = [corpus.tag] if corpus.tag else [], len(corpus.headings) > len(corpus.languages)
    carries |= any(
        isinstance(sides, dict)
        and (_lists_references(sides) or any(map(may_hold_references, map(at_home, chain(*sides.values())))))
        for sides in (corpus.path, corpus.url)
    )
    return Contents([corpus.kind, *also], corpus.format, corpus.languages, tags, carries)


def _lists_references(sides: Mapping[str, Sequence[str]]) -> bool:
    """A glob or a folder beside a list is rather a set of files that are paired with those by name."""
    places = [at_home(names[0]) for names in sides.values() if not names[1:]]
    are_files = (place.is_file() or not (glob.has_magic(str(place)) or place.is_dir()) for place in places)
    return are_references(sides) and all(are_files)


def _of_derived(derived: Derived, parents: Mapping[str, Contents]) -> Contents:
    first, *others = parents.values()
    kinds = [kind for kind in first.kinds if all(kind in other.kinds for other in others)]
    if not kinds:
        held = "; ".join(f"'{name}' holds {each.kind}" for name, each in parents.items())
        raise wrong_key(FROM, f"only corpora of one kind can be joined: {held}.")
    languages = _languages(derived, kinds[0], parents)
    check_for_kind(derived.filters, derived.tag, kinds[0], languages)
    tags = [derived.tag] if derived.tag else sorted({tag for each in parents.values() for tag in each.tags})
    carries = bool(derived.apply or derived.run) or any(each.carries for each in parents.values())
    # In a join with other documents, WikiText's are marked one by one.
    form = next((each.format for each in parents.values() if each.format != "wikitext"), first.format)
    return replace(
        first, kinds=kinds, format=form, languages=languages, tags=tags, carries=carries, is_derived=True
    )


def _languages(derived: Derived, kind: str, parents: Mapping[str, Contents]) -> list[str]:
    if kind not in SENTENCE_KINDS:
        check_languages(derived.languages, kind)
        held_in = {tuple(each.languages) for each in parents.values()}
        return derived.languages or ([] if len(held_in) > 1 else list(*held_in))
    named = {name: each.languages for name, each in parents.items() if each.languages}
    offered: Sequence[str] = derived.languages or [*named.values(), []][0]
    shared = [
        code for code in dict.fromkeys(offered) if all(names_among([code], own) for own in named.values())
    ]
    shared = shared if all(names_among(shared, own) for own in named.values()) else []
    is_enough = len(shared) > 1 if kind == "sentence pairs" else len(shared) == bool(offered)
    if not is_enough or (derived.languages and shared != derived.languages):
        held = "".join(f"'{name}' is in {' and '.join(each)}. " for name, each in named.items())
        needed = "Pairs need two languages" if kind == "sentence pairs" else "Lines need one language"
        raise wrong_key("languages" if derived.languages else FROM, f"{held}{needed} in common.")
    return shared
