import pytest

from corpusmill.cli.init import init
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans

DOWNLOADS = {"opus": 1, "librispeech": 7, "wikipedia": 3, "glue": 2, "race": 1, "nq": 4}


@pytest.mark.parametrize("recipe", DOWNLOADS)
def test_a_full_size_recipe_plans_its_whole_run_in_an_empty_folder(recipe, tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    init(f"{recipe}-full")
    graph = Graph(config := load_config([]))
    pending = Plans(graph, config.folder, graph.steps.values()).pending
    assert len(graph.downloads.sources.keys() & pending) == DOWNLOADS[recipe]
    assert {f"{home}/score" for home in graph.models} <= pending
    assert {model.preset for _, model in config.models()} == {"full"}
    assert not cache.exists()
