"""The step that derives a corpus, and one for each of its parts."""

import ast
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.corpora.contents import Contents
from corpusmill.corpora.derived.settings import Derivation, Derived, command_words
from corpusmill.corpora.paths import at_home, find_files, portable
from corpusmill.corpora.steps import records_of

# Unlike pathlib's, it does not raise on a word that is too long for a name.
_is_file = os.path.isfile
SCRIPTS = (".py", ".sh", ".bash", ".pl", ".rb", ".js", ".jl", ".R", ".awk", ".jq")


def derived_steps(
    name: str, derived: Derived, contents: Mapping[str, Contents], results: Path
) -> Iterator[Step]:
    own, code = contents[name], _code(f"corpora.{name}", derived, results)
    settings = derived.part(Derivation) | {"kind": own.kind, "languages": list(own.languages)}
    wikitext = [contents[parent].format == "wikitext" for parent in derived.from_]
    yield (
        whole := new_step(
            "read_corpus",
            variant="derived",
            corpus=name,
            settings=settings | ({"wikitext": wikitext} if any(wikitext) and not all(wikitext) else {}),
            inputs={"from": records_of(derived.from_)},
            raw={"code": code} if code else {},
            threads=derived.threads,
        )
    )
    inputs = {"whole": [whole.output], "ledger": [whole.outputs["ledger"]]}
    for part in derived.split:
        yield new_step(
            "read_corpus", variant="part", corpus=f"{name}.{part}", settings={"part": part}, inputs=inputs
        )


def _code(key: str, derived: Derived, results: Path) -> list[str]:
    """Found without running or importing any of it."""
    files = find_files(derived.code or (), f"{key}.code", results)
    if derived.apply:
        if not (file := at_home(derived.apply.rpartition(":")[0])).is_file():
            raise UserError(f"{key}.apply: {file} does not exist. Paths are relative to the working folder.")
        files.append(portable(file))
    for place, word in enumerate(command_words(derived.run or "")):
        if (word.endswith(SCRIPTS) or (place == 0 and word.startswith("./"))) and _is_file(at_home(word)):
            files.append(portable(at_home(word)))
    scripts = [Path(file) for file in files if "__pycache__" not in Path(file).parts]
    return sorted(
        {portable(file) for script in scripts for file in _with_imports(script, script.parent, set())}
    )


def _with_imports(file: Path, top: Path, seen: set[Path]) -> Iterator[Path]:
    """A file, and the modules that it imports from the folder `top`."""
    if file not in seen and _is_file(file):
        seen.add(file)
        yield file
        for module in _imported(file, top) if file.suffix == ".py" else ():
            for each in (module.with_name(f"{module.name}.py"), module / "__init__.py"):
                yield from _with_imports(each, top, seen)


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
