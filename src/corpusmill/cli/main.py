"""The `corpusmill` command."""

import argparse
import os
import sys
from importlib import import_module, metadata

from corpusmill.core.collector import collect_rarely
from corpusmill.core.errors import UserError
from corpusmill.core.io.disks import explain
from corpusmill.core.provenance.redaction import redact

# Each is a module here, with a `main` that parses its own arguments. Only the one that is called is imported.
COMMANDS = {
    "run": "build a target: all (default), data, a family or a path; Snakemake's flags pass through",
    "init": "write a starting config.yaml here",
    "check": "check the config, files, environments, GPUs and disk, and list the jobs that would run",
    "prepare": "build the environments and fetch everything, so that no job needs the network",
    "trial": "run each model's hardest batch on its real device, and give its memory, speed and hours",
    "cat": "build a corpus if need be, and print its kept records as JSON Lines",
    "task": "run one downstream task from Megatron-LM's flags, with no config file",
    "status": "show each model's state, leg, best score and cluster job",
    "report": "write report.html from the results so far, also beside a run",
    "clean": "show the checkpoints and intermediates that no current target needs; --delete frees them",
    "audit": "verify, replay, diff, trace or export a results folder",
    "translate": "translate standard input, a sentence a line, with an entry's best model",
    "train-translation": "train one Marian model from prepared files, with no config",
    "transcribe": "print the transcripts of audio files, with an entry's best model",
    "train-speech": "train one Jasper model from manifests, with no config",
    "predict": "label standard input, a text a line, with a task's best model; writes JSON Lines",
    "schema": "print the config's JSON Schema, for editors",
}


def _dispatch(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="corpusmill", description="Raw corpora to trained, scored models.")
    parser.add_argument("--version", action="version", version=metadata.version("corpusmill"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    own = {
        name: commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        for name, purpose in COMMANDS.items()
    }
    name = parser.parse_args(words[:1]).command
    status: int = import_module(f"corpusmill.cli.{name.replace('-', '_')}").main(own[name], words[1:])
    return status


def main() -> int:
    collect_rarely()
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(redact(f"Error: {explain(error, 'the disk')}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
