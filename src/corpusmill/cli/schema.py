"""`corpusmill schema`: the config model as JSON Schema, or as a page of the manual."""

import sys
from argparse import ArgumentParser

from corpusmill.core.io.files import json_text
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.config.reference import reference


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("--markdown", action="store_true", help="print every key as tables, for people")
    markdown = parser.parse_args(words).markdown
    sys.stdout.write(reference() if markdown else json_text(Config.model_json_schema()))
    return 0
