"""The program behind `apply`. It runs in the user's own Python, and so imports nothing of corpusmill's.

Arguments: the user's file, the function, the input, the output, and a file for the record that it stops at.
"""

import json
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any


class Refusal(SystemExit):
    """It is shown without a traceback."""


def load(file: Path, name: str) -> Any:
    sys.path[0] = str(file.parent.absolute())
    spec = spec_from_file_location(file.stem if file.stem not in sys.modules else "own_code", file)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    # From its text: a cached copy would pass for a file that was edited within the same second.
    exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    if not callable(getattr(module, name, None)):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == spec.name]
        raise Refusal(f"{file} has no function {name}. It has: {', '.join(own) or 'none'}.")
    return getattr(module, name)


def plain(value: Any) -> Any:
    """NumPy's and PyTorch's numbers."""
    if not hasattr(value, "tolist"):
        raise Refusal(f"The record holds a {type(value).__name__}. Use text, numbers, lists and dicts.")
    return value.tolist()


def answer(result: Any, name: str) -> "dict[str, Any]":
    if not isinstance(result, (dict, str)):
        raise Refusal(
            f"{name} returned {result!r:.100}. Return the record to keep it, or a reason to drop it."
        )
    return result if isinstance(result, dict) else {"_drop": result}


def main(file: str, name: str, given: str, answers: str, stopped: str) -> None:
    stopped_at, at = Path(stopped).absolute(), None
    with Path(given).open("rb") as records, Path(answers).open("w", encoding="ascii") as output:
        try:
            function = load(Path(file), name)
            for record in map(json.loads, records):
                at = record.pop("_id")
                output.write(json.dumps({**answer(function(record), name), "_id": at}, default=plain) + "\n")
        except BaseException as error:
            stopped_at.write_text(json.dumps(at), encoding="ascii")
            frames = error.__traceback__
            while frames and frames.tb_frame.f_code.co_filename == __file__:
                frames = frames.tb_next
            if isinstance(error, Refusal):
                raise
            traceback.print_exception(type(error), error, frames)
            sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
