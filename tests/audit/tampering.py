"""The faults that an audit must catch, and ways to ask it."""

import hashlib
import io
import json
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from corpusmill.audit.runs import find_run
from corpusmill.audit.verifying.verify import verify
from corpusmill.cli.main import main
from corpusmill.core.provenance.lineage import RESOLVED, write_outline
from corpusmill.core.provenance.receipts import write_receipt
from corpusmill.workflow.config.loading import load_config, resolved_text
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans

TEACHER = "translation/m/teacher-0"


def flip(path, at=None):
    """One bit, in a file that keeps its size and time."""
    content, before = bytearray(path.read_bytes()), path.stat()
    content[len(content) // 2 if at is None else at] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def raise_score(project, home):
    value = project.scores(f"{home}/scores.tsv")[0].value
    edit(project.results / home / "scores.tsv", f"\t{value:.4f}\t", f"\t{value + 1:.4f}\t")


def forge(project, step, change=lambda receipt: None):
    """Make the step's receipt fit its files as they are now, with a seal to match."""
    receipt = project.receipt(step)
    for output in receipt["outputs"].values():
        if "files" not in output:
            output["sha256"] = hashlib.sha256((project.results / output["path"]).read_bytes()).hexdigest()
    change(receipt)
    write_receipt(project.results / f"receipts/{step}.json", receipt)


def with_hook(project, script, code):
    """Variables under which a step's script runs `code` first: a release with a fault in that step."""
    hook = f"import sys\nif any(word.endswith({script!r}) for word in sys.orig_argv):\n    exec({code!r})\n"
    folder = project.write("../hook/sitecustomize.py", hook).parent.resolve()
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def verified(project, **options):
    return verify(find_run(project.folder), **options)


def problems(project, **options):
    return [(each.kind, each.step, each.path) for each in verified(project, **options).problems]


def said(project, *arguments, succeeds=True, env=None):
    """What `corpusmill audit` prints on both streams. It runs in this process, which saves its start-up."""
    output = io.StringIO()
    with (
        chdir(project.folder),
        patch.dict(os.environ, env or {}),
        patch("sys.argv", ["corpusmill", "audit", *map(str, arguments)]),
        redirect_stdout(output),
        redirect_stderr(output if "--json" not in arguments else io.StringIO()),
    ):
        assert (main() == 0) == succeeds, output.getvalue()
    return output.getvalue()


def audit(project, *arguments, **options):
    return json.loads(said(project, *arguments, "--json", **options))


def build(project, *steps):
    """`Project.build`, and what the driver writes besides."""
    project.build(*steps)
    with chdir(project.folder):
        config = load_config([])
        (config.folder.root / RESOLVED).write_text(resolved_text(config))
        write_outline(config.folder, (graph := Graph(config)).steps, graph.keepers)
        Plans(graph, config.folder).write(graph.steps)


def snapshot(folder):
    """Whatever a write, a link or a change of mode would alter. `Project.command` saves the config."""
    paths = [path for path in folder.rglob("*") if path != folder / "config.yaml"]
    return {path: (path.lstat().st_ctime_ns, path.lstat().st_size) for path in paths}
