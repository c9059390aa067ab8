"""A user's own table, whose labels are of every sort. The first word of a text tells its label."""

import csv
import io
import random

from tests.project import Project
from tests.tasks.suite import WORDS

LABELS = ["007", "-", "счёт и оплата", "<b>配送</b>", "a|data:b"]
COLUMNS = {"text_a": "Body", "label": "Topic"}


def rows(count, seed):
    draw = random.Random(seed)
    places = [*range(len(LABELS)), *draw.choices(range(len(LABELS)), [8, 4, 2, 1, 1], k=count - len(LABELS))]
    return [
        [" ".join([WORDS[at], *draw.choices(WORDS[5:], k=draw.randint(3, 12))]), LABELS[at]] for at in places
    ]


def add_table(project, name, lines, columns=COLUMNS):
    csv.writer(text := io.StringIO()).writerows([columns.values(), *lines])
    project.write(f"{name}.csv", text.getvalue())
    project.config["corpora"][name] = {"format": "csv", "path": f"{name}.csv", "columns": dict(columns)}


def tickets(folder, models=None):
    """Some of the test labels are wrong, and one dev label is missing, as in any real table."""
    project, test = Project(folder), rows(40, 3)
    for row, label in zip(test[::5], LABELS * 2, strict=False):
        row[1] = label
    for name, lines in (("train", rows(160, 1)), ("dev", [*rows(30, 2), ["ban", ""]]), ("test", test)):
        add_table(project, name, lines)
    entry = {
        "task": "classify",
        "model": "bert" if models else "some/encoder",
        "train": "train",
        "dev": "dev",
    }
    entry |= {"test": ["test"], "best_model_metric": "macro_f1", "seq_length": 12, "batch_size": 16}
    project.config["tasks"] = {
        "topic": entry | {"learning_rate": 0.003, "epochs": 8, "leg_steps": 20, "threads": 1}
    }
    if models:
        (folder / "bert").symlink_to(models / "bert")
    return project
