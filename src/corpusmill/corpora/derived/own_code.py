"""The user's function or command, in a process of its own. Records go there and back as JSON Lines."""

import os
import subprocess
import sys
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from corpusmill.core.errors import Crash, UserError
from corpusmill.core.io.disks import require_room
from corpusmill.core.io.files import read_json
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.processes import describe_exit, die_with_parent
from corpusmill.corpora.derived.settings import PLACEHOLDER, Derivation, command_words
from corpusmill.corpora.paths import at_home
from corpusmill.corpora.records import Record
from corpusmill.corpora.text.json_files import loads

ID, DROP = "_id", "_drop"
LINES_SHOWN = 40
MISSING = -1
TEXT_KEYS = ("translation", "text", "text_a", "text_b", "question", "article", "audio_filepath", "offset")

Answer = dict[str, Any] | None
"""What came back for a record, if anything did."""


class OwnCode:
    def __init__(self, job: Job, settings: Derivation, records: Callable[[], Iterable[Record]]) -> None:
        self._job, self._settings, self._records = job, settings, records
        self.name = f"`{settings.apply or settings.run}`"
        self._files = {name: job.scratch / f"{name}.jsonl" for name in ("input", "output")}
        self._stopped, self._said = job.scratch / "stopped.json", job.scratch / "said.txt"

    def answers(self) -> Iterator[Answer]:
        """One for each record, in their order."""
        count = 0
        with self._files["input"].open("wb") as file:
            for count, (source, data, _) in enumerate(self._records(), 1):
                if taken := data.keys() & {ID, DROP}:
                    raise UserError(
                        f"{source}: the key {min(taken)} is corpusmill's here. Rename it in `columns`."
                    )
                file.write(orjson.dumps({**data, ID: count}, option=orjson.OPT_APPEND_NEWLINE))
        self._call()
        self._files["input"].unlink(missing_ok=True)
        with self._files["output"].open("rb") as file:
            for start in self._starts(file, count):
                if start != MISSING:
                    file.seek(start)
                yield None if start == MISSING else self._parsed(file.readline(), 0)

    def _call(self) -> None:
        words, variables = self._command(), os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        search = [variables.get("PATH", os.defpath), str(Path(sys.executable).parent)]
        if self._settings.environment:
            search.insert(0, str(self._programs()))
            variables = {
                key: value for key, value in variables.items() if key not in ("PYTHONHOME", "PYTHONPATH")
            }
        with ExitStack() as opened:
            streams = {
                name: opened.enter_context(path.open(mode))
                for (name, path), mode in zip(self._files.items(), ("rb", "wb"), strict=True)
                if not any(word.endswith(str(path)) for word in words)
            }
            said = opened.enter_context(self._said.open("wb"))
            try:
                status = subprocess.call(
                    words,
                    stdin=streams.get("input", subprocess.DEVNULL),
                    stdout=streams.get("output"),
                    stderr=said,
                    env=variables | {"PATH": os.pathsep.join(search)},
                    preexec_fn=die_with_parent,
                )
            except OSError as error:
                raise UserError(f"{self.name} cannot be started: {words[0]}: {error.strerror}.") from None
        # A program that ignores a full disk would seem to have dropped records.
        require_room(self._job.scratch)
        self._conclude(status)

    def _conclude(self, status: int) -> None:
        last: deque[str] = deque(maxlen=LINES_SHOWN)
        with self._said.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                print(line, end="")
                last.append(line)
        if status:
            at = read_json(self._stopped) if self._stopped.exists() else None
            where = f"failed on the record at {self._source(at)}" if at else describe_exit(status)
            message = f"{self.name} {where}.\n{''.join(last)}".rstrip()
            raise Crash(message, status) if status < 0 else UserError(message)
        if not self._files["output"].is_file():
            raise UserError(
                f"{self.name} wrote no file at {{output}}. Have it write the records that it keeps."
            )

    def _programs(self) -> Path:
        folder = at_home(self._settings.environment or "").absolute() / "bin"
        if not folder.is_dir():
            raise UserError(
                f"`environment`: there is no {folder}. Name the folder of a venv or conda environment."
            )
        return folder

    def _command(self) -> list[str]:
        if not self._settings.apply:
            words = command_words(self._settings.run or "")
            return [
                f"{found[1] or ''}{self._files[found[2]]}"
                if (found := PLACEHOLDER.fullmatch(word))
                else os.path.expanduser(word)  # noqa: PTH111 - pathlib would also drop a leading ./
                for word in words
            ]
        file, _, function = self._settings.apply.rpartition(":")
        python = self._programs() / "python" if self._settings.environment else sys.executable
        given = (python, Path(__file__).with_name("applying.py"), at_home(file), function)
        return list(map(str, (*given, *self._files.values(), self._stopped)))

    def _starts(self, lines: Iterable[bytes], count: int) -> "array[int]":
        """Where each record's answer is. A command may return them in any order."""
        starts, start = array("q", [MISSING]) * count, 0
        for number, line in enumerate(lines, 1):
            if line.strip():
                answer = self._parsed(line, number)
                own: Any = answer[ID] if ID in answer else self._by_content(answer)
                if type(own) not in (int, float) or not 1 <= own <= count or own % 1:
                    raise self._fault(
                        number,
                        line,
                        f"has no {ID} of the input's, which it needs if it is edited or has copies",
                    )
                if starts[int(own) - 1] != MISSING:
                    source = self._source(int(own))
                    raise self._fault(
                        number, line, f"is a second answer for {source}. Return a record only once"
                    )
                starts[int(own) - 1] = start
            start += len(line)
        return starts

    def _by_content(self, answer: dict[str, Any]) -> int | None:
        """Many a script writes its records afresh. One whose texts are as they were needs no number."""
        alike = self._numbers.get(_content(answer), {})
        fitting = [
            numbers
            for whole, numbers in alike.items()
            if len(alike) == 1
            or all(answer.get(key, value) == value for key, value in orjson.loads(whole).items())
        ]
        return fitting[0].pop(0) if len(fitting) == 1 and fitting[0] else None

    @cached_property
    def _numbers(self) -> dict[int | None, dict[bytes, list[int]]]:
        """By their texts, and then by their other columns."""
        numbers: dict[int | None, dict[bytes, list[int]]] = {}
        for number, (_, data, _) in enumerate(self._records(), 1):
            others = orjson.dumps({key: value for key, value in data.items() if key not in TEXT_KEYS})
            numbers.setdefault(_content(data), {}).setdefault(others, []).append(number)
        numbers.pop(None, None)
        return numbers

    def _parsed(self, line: bytes, number: int) -> dict[str, Any]:
        try:
            value = loads(self.name, line.decode("utf-8-sig"))
        except ValueError:
            value = None
        if not isinstance(value, dict):
            raise self._fault(
                number, line, "is no JSON object in UTF-8. Print anything else to standard error"
            )
        return value

    def _fault(self, number: int, line: bytes, problem: str) -> UserError:
        shown = line[:200].decode(errors="replace").strip()
        return UserError(f"Line {number:,} of what {self.name} wrote {problem}. It begins: {shown!r}")

    def _source(self, number: int) -> str:
        return next(islice(self._records(), number - 1, None)).source


def _content(data: dict[str, Any]) -> int | None:
    own = {key: data[key] for key in TEXT_KEYS if key in data}
    return hash(orjson.dumps(own, option=orjson.OPT_SORT_KEYS)) if own else None
