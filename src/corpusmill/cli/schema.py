"""`corpusmill schema`: the config model as JSON Schema."""

import sys
from argparse import ArgumentParser

from corpusmill.core.files import json_text
from corpusmill.workflow.config import Config


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.parse_args(words)
    sys.stdout.write(json_text(Config.model_json_schema()))
    return 0
