"""`corpusmill cat`: a corpus as the workflow reads it."""

import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import orjson

from corpusmill.cli.options import add_configfile
from corpusmill.cli.run import snakemake
from corpusmill.core.errors import UserError, suggest
from corpusmill.corpora.records import read_records
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans


def cat(configfiles: Sequence[Path], corpus: str) -> int:
    config = load_config(configfiles)
    if corpus not in config.contents:
        raise UserError(f"The config has no corpus '{corpus}'. {suggest(corpus, config.contents)}")
    graph, results = Graph(config), config.folder
    step = graph.steps[f"corpora/{corpus}"]
    records = results.root / step.outputs["records"]
    if Plans(graph, results, [step]).pending:
        targets = [str(records), str(results.receipt(step.name))]
        command, variables = snakemake(configfiles, [*targets, "--cores", "1", "--quiet", "all"])
        if status := subprocess.call(command, env=variables, stdout=sys.stderr):
            return status
    for record in read_records(records):
        sys.stdout.buffer.write(orjson.dumps(record.data, option=orjson.OPT_APPEND_NEWLINE))
    return 0


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_configfile(parser)
    parser.add_argument("corpus")
    arguments = parser.parse_args(words)
    return cat(arguments.configfile, arguments.corpus)
