"""`corpusmill predict`: standard input through a finished classifier, a line for a line."""

import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from corpusmill.cli.options import add_configfile
from corpusmill.core.errors import UserError, counted, suggest
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import write_json_lines
from corpusmill.core.io.lines import is_garbled, read_lines
from corpusmill.core.launch import run_step
from corpusmill.core.model_folders import read_config
from corpusmill.core.provenance.lineage import where_kept
from corpusmill.core.steps.step import Results, Step, Surroundings
from corpusmill.corpora.paths import at_home
from corpusmill.corpora.records import one_line
from corpusmill.corpora.text.labels import CLASSIFY, clean
from corpusmill.tasks.classification.heads import TEXTS
from corpusmill.tasks.classification.settings import Classification, Labelling
from corpusmill.tasks.sources import find_model
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.config.model import Config


def predict(configfiles: Sequence[Path], name: str) -> None:
    config = load_config(configfiles)
    name = name.removeprefix("tasks/")
    if name not in config.tasks:
        raise UserError(f"The config has no '{name}' under `tasks`. {suggest(name, config.tasks)}")
    home, entry = f"tasks/{name}", config.tasks[name]
    if not isinstance(entry, Classification) or entry.task == "RACE":
        raise UserError(
            f"{home} has no model that labels text. Name one whose `task` is classify, MNLI or QQP."
        )
    folder = _model(config, home, entry)
    texts = read_config(folder).get(TEXTS) if entry.task == CLASSIFY else 2
    # GLUE's files are cleaned as they are read, so new text must be too.
    is_cleaned = config.contents[(entry.train or entry.held_out)[0]].format in ("mnli", "qqp")

    # The model is no input: those are digested first, and it may be gigabytes.
    device = "cpu" if entry.device == "cpu" else "auto"
    step = Step(
        name="predict",
        script="tasks/classification/label.py",
        revision=1,
        environment="torch",
        settings=entry.part(Labelling) | {"device": device, "folder": str(folder)},
        inputs={"examples": ["examples.jsonl"]},
        outputs={"labels": "labels.jsonl"},
    )
    print(f"Labelling with {home}.", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        with (given := root / "standard-input").open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        if given.stat().st_size:
            write_json_lines(root / "examples.jsonl", _examples(given, texts, is_cleaned))
            run_step(step.plan(DigestCache(root)), Results(root), entry.threads)
            with (root / step.output).open("rb") as labels:
                shutil.copyfileobj(labels, sys.stdout.buffer)


def _model(config: Config, home: str, entry: Classification) -> Path:
    around = Surroundings(config.folder.root, dict(config.models()), {}, config.contents)
    result = f"{home}/best" if entry.trains else find_model(home, entry, around).result
    folder = where_kept(config.folder, result) if result else at_home(entry.model)
    if not folder.is_dir():
        raise UserError(f"The model of {home} is not built yet. Run `corpusmill run tasks` first.")
    return folder


def _examples(given: Path, texts: int | None, is_cleaned: bool) -> Iterator[dict[str, str]]:
    """A model from elsewhere does not say how many `texts` it takes, so each line's tabs decide."""
    for number, line in enumerate(read_lines(given), 1):
        if is_garbled(line):
            raise UserError(f"Line {number} of the input is not UTF-8. Convert it, for instance with iconv.")
        parts = [one_line(part)[0] for part in ([line] if texts == 1 else line.split("\t"))]
        parts = [clean(part) if is_cleaned else part for part in parts if part]
        if parts and len(parts) not in ((texts,) if texts else (1, 2)):
            takes = "two" if texts else "one, or two"
            raise UserError(
                f"Line {number} of the input has {counted(len(parts), 'text')}. "
                f"This model takes {takes} with a tab between them."
            )
        yield dict(zip(("text_a", "text_b"), parts, strict=False))


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_configfile(parser)
    parser.add_argument("name", help="an entry of the config's `tasks`, or a run of an experiment")
    arguments = parser.parse_args(words)
    predict(arguments.configfile, arguments.name)
    return 0
