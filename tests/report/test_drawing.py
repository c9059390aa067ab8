"""Charts and lineage graphs."""

import re
from contextlib import chdir
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from corpusmill.report.charts import MOST_POINTS, chart
from corpusmill.report.layout import draw
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans
from tests.project import Project
from tests.report.pages import Page


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=5), st.sampled_from([1, 3, 500]))
def test_a_chart_holds_any_curve(values, repeats):
    points = list(enumerate(values * repeats, 1))
    drawn = chart("loss", points, len(points), best_step=1)
    assert len(drawn.points) <= MOST_POINTS
    assert 2 <= len(drawn.y.ticks) <= 6
    assert all(
        0 <= drawn.x.place(x) <= 100 and 0 <= drawn.y.place(y) <= 100 for x, y in [*drawn.points, drawn.best]
    )


@given(st.lists(st.sets(st.integers(0, 11), max_size=3), min_size=1, max_size=12))
def test_boxes_never_overlap_and_each_lies_below_its_parents(choices):
    parents = {node: [each for each in chosen if each < node] for node, chosen in enumerate(choices)}
    drawing = draw(parents, {node: (20 + 9 * node, 20 + node) for node in parents})
    boxes = drawing.boxes
    for a, b in combinations(boxes.values(), 2):
        assert abs(a.x - b.x) >= (a.width + b.width) / 2 or a.y + a.height < b.y or b.y + b.height < a.y
    assert all(
        boxes[each].y + boxes[each].height < boxes[node].y for node in parents for each in parents[node]
    )
    assert all(box.width / 2 <= box.x <= drawing.width - box.width / 2 for box in boxes.values())


def test_hundreds_of_shards_draw_as_many_boxes_as_two(tmp_path):
    def boxes(shards):
        project = Project(tmp_path / str(shards), "translation")
        project.config["corpora"]["mono"] = {"format": "lines", "path": "data/train.de"}
        project.model("translation").update(
            mono_trg=["mono"], teachers=2, student={"size": "tiny"}, shards=shards
        )
        project.save_config()
        with chdir(project.folder):
            graph = Graph(config := load_config([]))
            Plans(graph, config.folder).write(graph.steps)
        page = Page.of(project.results)
        return [" ".join(box.xpath("text/text()")) for box in page.find("//section[@id='lineage']//g")]

    few, many = boxes(2), boxes(100)
    assert "distilled decode ×100" in many
    assert sorted(re.sub("×100", "×2", label) for label in many) == sorted(few)
