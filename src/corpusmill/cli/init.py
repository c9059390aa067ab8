"""`corpusmill init`: a starting config in the working folder."""

import shutil
from argparse import ArgumentParser
from pathlib import Path

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.home import WORKFLOW
from corpusmill.core.io.files import files_under
from corpusmill.workflow.config.loading import DEFAULT_FILE


def _recipes() -> dict[str, Path]:
    named = {path.stem: path for path in sorted(WORKFLOW.glob("recipes/*.yaml"))}
    return {"demo": WORKFLOW / "config.yaml"} | named


def init(recipe: str) -> None:
    recipes = _recipes()
    if recipe not in recipes:
        raise UserError(f"There is no recipe '{recipe}'. {suggest(recipe, recipes)}")
    own = recipes[recipe].with_suffix("")
    top, folder = (WORKFLOW, WORKFLOW / "demo" / "data") if recipe == "demo" else (own, own)
    data = [file for file in files_under(folder) if folder.is_dir() and "__pycache__" not in file.parts]
    copies = {file.relative_to(top): file for file in data} | {DEFAULT_FILE: recipes[recipe]}
    for destination, source in copies.items():
        if destination.exists() and destination.read_bytes() != source.read_bytes():
            raise UserError(f"{destination} is already here, and nothing was written. Move it away first.")
    for destination, source in copies.items():
        if not destination.exists():
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, destination)
    beside = (
        "its synthetic corpora in demo/data" if recipe == "demo" else ", ".join(each.name for each in data)
    )
    wrote = f"Wrote {DEFAULT_FILE}, and {beside}" if data else f"Wrote {DEFAULT_FILE}"
    if any(file.suffix != ".py" for file in data):
        print(f"{wrote}. Next: corpusmill run")
    elif recipe.endswith("-full"):
        print(f"{wrote}, which fetches its own corpora. Next: corpusmill check")
    else:
        print(f"{wrote}. Fetch the corpora that its first lines name. Then: corpusmill run")


def main(parser: ArgumentParser, words: list[str]) -> int:
    offered = f"one of {', '.join(_recipes())}; by default the demo, with its data"
    parser.add_argument("recipe", nargs="?", default="demo", help=offered)
    init(parser.parse_args(words).recipe)
    return 0
