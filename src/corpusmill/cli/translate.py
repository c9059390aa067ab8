"""`corpusmill translate`: standard input through a finished model, a line for a line."""

import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from corpusmill.cli.options import add_configfile
from corpusmill.core.environments.software import interpreter
from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.lines import is_garbled, read_lines
from corpusmill.core.launch import run_step
from corpusmill.core.machine import resolve_device
from corpusmill.core.provenance.lineage import where_kept
from corpusmill.core.scoring.scores import read_scores
from corpusmill.core.steps.step import Results, Step, Surroundings
from corpusmill.corpora.outputs.settings import Outputs
from corpusmill.corpora.records import one_line
from corpusmill.translation.data.text_steps import Models
from corpusmill.translation.data.vocab import load_vocabulary
from corpusmill.translation.evaluate.decoding import MAX_PIECES, decode, read_plain, write_plain
from corpusmill.translation.model.folders import vocabs_of
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.public.finding import Public
from corpusmill.translation.public.settings import Search
from corpusmill.translation.public.steps import running
from corpusmill.translation.roles import Role
from corpusmill.translation.starts import tags_of
from corpusmill.translation.steps import Chain
from corpusmill.workflow.config.loading import load_config


def translate(configfiles: Sequence[Path], name: str, chosen: str | None) -> None:
    config = load_config(configfiles)
    name = name.removeprefix("translation/")
    if name not in config.translation:
        raise UserError(
            f"The config has no '{name}' under `translation`. {suggest(name, config.translation)}"
        )
    root, home = config.folder.root, f"translation/{name}"
    if isinstance(config.translation[name], Outputs):
        raise UserError(f"{home} has only `outputs`, and no model to translate with. Name another entry.")
    around = Surroundings(root, dict(config.models()), {}, config.contents)
    models = Chain(home, config.translation[name], around).models
    models = {key: model for key, model in models.items() if not key.endswith("-ctranslate2")}
    chosen = chosen or _best(models, root / home / "scores.tsv")
    if chosen not in models:
        raise UserError(f"{home} has no model '{chosen}' to translate with. {suggest(chosen, models)}")
    role, found = models[chosen]
    made = [found.wording, *filter(None, [found.source.result])] if isinstance(found, Public) else found
    paths = [where_kept(config.folder, path) for path in made]
    if not all(map(Path.exists, paths)):
        raise UserError(f"{home}/{chosen} is not built yet. Run `corpusmill run translation` first.")

    print(f"Translating with {home}/{chosen}.", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        text = Path(scratch, "standard-input")
        with text.open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        sources = filter(None, _sentences(text))  # A model would make something up for an empty line.
        if isinstance(found, Public):
            tags = tags_of(config.contents, around)
            translations = _by_public(role, found, paths, tags, sources, Path(scratch))
        else:
            translations = _by_marian(role, paths, sources, Path(scratch))
        for sentence in _sentences(text):
            sys.stdout.buffer.write(f"{next(translations) if sentence else ''}\n".encode())


def _by_marian(role: Role, folders: list[Path], sources: Iterator[str], scratch: Path) -> Iterator[str]:
    device = resolve_device(role.device)
    marian = Marian(role, device == "gpu", role.threads, interpreter("marian", device)[0], echo=False)
    decoded = decode(marian, folders, role, _with_warnings(sources, vocabs_of(folders)[0]), scratch)
    return (candidates[0] for candidates in decoded.candidates)


def _by_public(
    role: Role, model: Public, made: list[Path], tags: list[str], sources: Iterator[str], scratch: Path
) -> Iterator[str]:
    """`made` has its wording, and its folder unless that is the user's own."""
    wording, folder, *_ = *made, *(Path(file).parent for file in model.source.files[:1])
    shutil.copyfile(wording, scratch / "wording.json")
    write_plain(scratch / "sources.txt", sources)
    # The model is no input: those are digested first, and it may be gigabytes.
    settings = running(model, role, role.part(Search) | {"tags": tags}, {})["settings"]
    step = Step(
        name="translate",
        script="translation/public/translate.py",
        revision=1,
        environment="torch",
        settings=settings | {"folder": str(folder)},
        inputs={"wording": ["wording.json"], "sources": ["sources.txt"]},
        outputs={"translations": "translations.txt"},
    )
    run_step(step.plan(DigestCache(scratch)), Results(scratch), role.threads)
    return read_plain(scratch / step.output)


def _best(models: Mapping[str, Models], table: Path) -> str:
    """By chrF on dev. Without that, the teachers."""
    chrf = {
        score.model: score.value
        for score in (read_scores(table) if table.exists() else [])
        if (score.split, score.metric) == ("dev", "chrf") and score.model in models.keys() - {"backward"}
        if not score.group
    }
    teachers = "teacher-ensemble" if "teacher-ensemble" in models else "teacher-0"
    return max(chrf, key=chrf.__getitem__, default=teachers)


def _sentences(text: Path) -> Iterator[str]:
    for number, line in enumerate(read_lines(text) if text.stat().st_size else (), 1):
        if is_garbled(line):
            raise UserError(f"Line {number} of the input is not UTF-8. Convert it, for instance with iconv.")
        yield one_line(line)[0]


def _with_warnings(sentences: Iterator[str], vocab: Path) -> Iterator[str]:
    vocabulary = load_vocabulary(vocab)
    for sentence in sentences:
        if len(vocabulary.encode(sentence)) >= MAX_PIECES:
            cut = f"Only the first {MAX_PIECES:,} pieces of '{sentence[:40]}…' are translated."
            print(f"Warning: {cut} Give one sentence a line.", file=sys.stderr)
        yield sentence


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_configfile(parser)
    parser.add_argument("name", help="an entry of the config's `translation`")
    parser.add_argument(
        "--model", help="as in scores.tsv, such as student-int8; default: the best by dev chrF"
    )
    arguments = parser.parse_args(words)
    translate(arguments.configfile, arguments.name, arguments.model)
    return 0
