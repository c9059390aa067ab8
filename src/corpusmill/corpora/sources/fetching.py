"""The step that fetches a URL."""

from corpusmill.core.steps.job import Job
from corpusmill.corpora.sources.addresses import Source, handed_over
from corpusmill.corpora.sources.archives import unpack
from corpusmill.corpora.sources.cache import obtain


def fetch(job: Job) -> None:
    source = handed_over(job.name) or Source(job.setting("url"), job.setting("sha256"))
    file, digest = obtain(source, job.say)
    files, size = unpack(file, job.output("files"), source.file_name, source.shown)
    job.report["download"] = {"url": source.shown, "sha256": digest}
    job.count(files=files, bytes=size)
    if not source.sha256:
        job.say(
            f"nothing vouches for {source.shown}. To pin what came, add beside its url:  sha256: {digest}"
        )
