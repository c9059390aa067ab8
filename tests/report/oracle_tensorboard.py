"""The scalars under each folder, by TensorBoard's own reader, which is told to hide no duplicate."""

import json
import sys
import types
from pathlib import Path

sys.modules["tensorboard.compat.notf"] = types.ModuleType(
    "notf"
)  # Its own switch for not loading TensorFlow.

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator  # noqa: E402


def scalars(folder):
    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}, purge_orphaned_data=False).Reload()
    return {
        tag: [[each.step, each.value] for each in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }


root = Path(sys.argv[1])
runs = {file.parent for file in root.rglob("*tfevents*")}
print(json.dumps({str(run.relative_to(root)): scalars(run) for run in runs}))
