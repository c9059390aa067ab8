import runpy
from contextlib import chdir

import pytest

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import discard
from corpusmill.core.steps.job import Job
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import CHECKOUT


@pytest.fixture
def build(project, monkeypatch):
    """Runs a step and its ancestors in this process, which saves their start-up. It writes no receipt."""

    def build(name):
        project.save_config()
        with chdir(project.folder):
            graph = Graph(config := load_config([]))
            for step in graph.with_ancestors([graph.steps[name]]):
                plan = step.plan(DigestCache(project.results))
                job = Job(plan, config.folder, {}, {"threads": 1}, project.folder / "said")
                job.scratch.mkdir(parents=True, exist_ok=True)
                monkeypatch.setattr("corpusmill.core.steps.job.run", lambda main, job=job: main(job))
                runpy.run_path(str(CHECKOUT / "scripts" / step.script), run_name="__main__")
                for key, path in step.outputs.items():
                    discard(place := project.results / path)
                    place.parent.mkdir(parents=True, exist_ok=True)
                    job.output(key).rename(place)
        return graph.steps[name].output

    return build
