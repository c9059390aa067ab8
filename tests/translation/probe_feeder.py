"""Print the legs that a feeder gives: unbroken, resumed after every leg, and with helping processes."""

import json
import sys
import time
from pathlib import Path

from corpusmill.translation.model.feeder import Feeder
from corpusmill.translation.model.options import Lesson

folder, lesson, count = Path(sys.argv[1]), Lesson.model_validate_json(sys.argv[2]), int(sys.argv[3])


def feed(resume, processes):
    legs, feeder = [], Feeder(lesson, ["vocab.spm"] * 2, 1, folder, None, processes)
    for leg in range(count):
        legs.append(feeder.take(leg, leg + 1).read_text().split("\n")[:-1])
        feeder.prepare(leg + 1, leg + 2)
        deadline = time.monotonic() + 60
        while not (
            (ahead := folder / "next.tsv").exists() and ahead.read_bytes().count(b"\n") == len(legs[0])
        ):
            assert time.monotonic() < deadline, "the next leg is not made until it is taken"
            time.sleep(0.005)
        feeder.save(folder)
        if resume:
            feeder.close()
            feeder = Feeder(lesson, ["vocab.spm"] * 2, 1, folder, folder, processes)
    feeder.close()
    return legs


print(json.dumps([feed(False, 0), feed(True, 0), feed(False, 2)]))
