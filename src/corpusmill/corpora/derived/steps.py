"""The step that derives a corpus, and one for each of its parts."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.corpora.contents import Contents
from corpusmill.corpora.derived.settings import Derivation, Derived, command_words
from corpusmill.corpora.filters.kinds import measures
from corpusmill.corpora.paths import at_home, find_files, portable
from corpusmill.corpora.settings import key_of_corpus
from corpusmill.corpora.similarity.steps import similarities_of, similarity_steps
from corpusmill.corpora.steps import records_of

# Unlike pathlib's, it does not raise on a word that is too long for a name.
_is_file = os.path.isfile
INTERPRETER = re.compile(r"python[\d.]*|(ba|z)?sh|perl|ruby|node|julia|Rscript")
SCRIPTS = (".py", ".sh", ".bash", ".pl", ".rb", ".js", ".jl", ".R", ".awk", ".jq")


def derived_steps(
    name: str, derived: Derived, contents: Mapping[str, Contents], results: Path
) -> Iterator[Step]:
    own, code = contents[name], _code(key_of_corpus(name), derived, results)
    settings = derived.part(Derivation)
    settings |= {"kind": own.kind, "languages": list(own.languages)}
    wikitext = [contents[parent].format == "wikitext" for parent in derived.from_]
    settings.get("filters", {}).pop("similarity", None)  # Its steps' outputs stand for it.
    inputs = {"from": records_of(derived.from_)}
    if derived.filters.decontaminate:
        inputs["held_out"] = records_of(derived.filters.decontaminate)
    if derived.filters.drop_bad_words:
        inputs["bad_words"] = records_of(derived.filters.drop_bad_words)
    for records in inputs["from"] if derived.filters.min_similarity is not None else ():
        key = f"corpora.{name}.filters.similarity"
        yield from (embedding := similarity_steps(records, own.languages, derived.filters.similarity, key))
        inputs.setdefault("similarities", []).extend(similarities_of(embedding))
    yield (
        whole := new_step(
            "read_corpus",
            variant="streamed" if _only_streams(derived) else "derived",
            optional=measures(derived.filters, own.kind),
            corpus=name,
            settings=settings | ({"wikitext": wikitext} if any(wikitext) and not all(wikitext) else {}),
            inputs=inputs,
            raw={"code": code} if code else {},
            threads=derived.threads,
        )
    )
    inputs = {"whole": [whole.output], "ledger": [whole.outputs["ledger"]]}
    for part in derived.split:
        yield new_step(
            "read_corpus", variant="part", corpus=f"{name}.{part}", settings={"part": part}, inputs=inputs
        )


def _only_streams(derived: Derived) -> bool:
    remembers = derived.filters.drop_duplicates or derived.filters.drop_near_duplicates
    return not (derived.apply or derived.run or derived.sample or derived.split or remembers)


def _code(key: str, derived: Derived, results: Path) -> list[str]:
    """Found without running or importing any of it."""
    files = find_files(derived.code or (), f"{key}.code", results)
    if derived.apply:
        if not (file := at_home(derived.apply.rpartition(":")[0])).is_file():
            raise UserError(f"{key}.apply: {file} does not exist. Paths are relative to the working folder.")
        files.append(portable(file))
    words = command_words(derived.run or "")
    files += [portable(at_home(word)) for word in scripts_in(words) if _is_file(at_home(word))]
    modules = _packages(Path(), (f"{name}.__main__" for flag, name in pairwise(words) if flag == "-m"))
    files += [portable(file) for module in modules for file in _module_files(module, Path(), set())]
    scripts = [Path(file) for file in files if "__pycache__" not in Path(file).parts]
    return sorted(
        {portable(file) for script in scripts for file in _with_imports(script, script.parent, set())}
    )


def scripts_in(words: Sequence[str]) -> list[str]:
    """Any other file that a command names may be one that it writes, such as a log."""
    is_interpreter = bool(words and INTERPRETER.fullmatch(Path(words[0]).name))
    first = [
        word
        for word in words[is_interpreter:][:1]
        if not word.startswith("/") and (is_interpreter or "/" in word)
    ]
    return first + [word for word in words if word.endswith(SCRIPTS)]


def _with_imports(file: Path, top: Path, seen: set[Path]) -> Iterator[Path]:
    """A file, and the modules that it imports from the folder `top`."""
    if file not in seen and _is_file(file):
        seen.add(file)
        yield file
        for module in _imported(file, top) if file.suffix == ".py" else ():
            yield from _module_files(module, top, seen)


def _module_files(module: Path, top: Path, seen: set[Path]) -> Iterator[Path]:
    for file in (Path(f"{module}.py"), module / "__init__.py"):
        yield from _with_imports(file, top, seen)


def _imported(file: Path, top: Path) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError, OSError):  # Its step will say so.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from _packages(top, (name.name for name in node.names))
            elif isinstance(node, ast.ImportFrom):
                start = file.absolute().parents[node.level - 1] if 0 < node.level < len(file.parts) else top
                yield from _packages(start, (f"{node.module or ''}.{name.name}" for name in node.names))


def _packages(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    for parts in (name.strip(".").split(".") for name in names):
        yield from (folder.joinpath(*parts[:end]) for end in range(1, len(parts) + 1))
