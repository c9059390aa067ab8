"""What the tests of pairs and lines share."""

from corpusmill.corpora.settings import Reading
from corpusmill.corpora.steps import reader


def rows(batches):
    """A fault as its reason and line, and any other row as its texts and repairs."""
    return [
        (fault.reason, fault.source.rpartition("/")[2])
        if (fault := batch.faults.get(row))
        else (*(column.line(row) for column in batch.columns.values()), *batch.repairs.get(row, ()))
        for batch in batches
        for row in range(len(batch))
    ]


def read_file(path, content, **settings):
    """In the format that the file's suffix names."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    reading = Reading(format=path.suffix[1:], **settings)
    return rows(reader(reading.format).read(path, reading))


def drops(project, path):
    return [(drop["source"], drop["reason"]) for drop in project.rows(path)]
