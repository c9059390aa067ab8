"""Feed damaged files to our parsers. Anything but records or a UserError is a bug, and its input is saved."""

import argparse
import io
import random
import re
import resource
import signal
import sys
import time
import traceback
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from corpusmill.core.errors import UserError
from tests.fuzz.mutations import mutated
from tests.fuzz.targets import targets

MEMORY_CAP, SECONDS_FOR_ONE = 4 << 30, 5
MOST_KEPT = 60


class Hang(BaseException):
    """Not a TimeoutError, which a reader would catch as an OSError."""


def _hang(*_):
    raise Hang


def fuzz(target, seconds, generator):
    """How many inputs were tried, and the shortest for each place that crashed."""
    target.prepare()
    kept, outcomes, bugs = list(target.seeds), set(), {}
    count, end = 0, time.process_time() + seconds
    while time.process_time() < end:
        count += 1
        content = mutated(generator.choice(generator.choice([target.seeds, kept])), generator)
        signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_ONE)
        try:
            with redirect_stdout(io.StringIO()):
                outcome = str(target.read(content))
        except UserError as error:
            outcome = re.sub(r"[^a-z ]", "", str(error))[:60]
        except (Exception, Hang) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
            if place not in bugs or len(content) < len(bugs[place][0]):
                bugs[place] = content, traceback.format_exc()
            continue
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        # An input with a new outcome has reached new code, and is damaged further.
        if outcome not in outcomes and len(kept) < MOST_KEPT:
            outcomes.add(outcome)
            kept.append(content)
    return count, bugs


def main():
    known = targets()
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--seconds", type=float, default=5, help="of CPU for each target (default: 5)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(".fuzz"), help="for the inputs that crash")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - known.keys():
        parser.error(f"there is no target {min(unknown)}")
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, resource.getrlimit(resource.RLIMIT_AS)[1]))
    signal.signal(signal.SIGPROF, _hang)
    found = 0
    for name in arguments.targets or known:
        with TemporaryDirectory() as folder, chdir(folder):
            count, bugs = fuzz(known[name], arguments.seconds, random.Random(f"{arguments.seed} {name}"))
        print(f"{name}: {count:,} inputs, {len(bugs)} bugs", flush=True)
        for number, (place, (content, trace)) in enumerate(bugs.items(), 1):
            arguments.out.mkdir(parents=True, exist_ok=True)
            (path := arguments.out / f"{name.replace('/', '-')}-{number}").write_bytes(content)
            Path(f"{path}.txt").write_text(trace, errors="backslashreplace")
            print(f"  {path}: {place}")
        found += len(bugs)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
