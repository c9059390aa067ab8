from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.step import Results
from corpusmill.report.classes import confusion
from corpusmill.report.page import _environment
from corpusmill.report.run import Node, Run
from corpusmill.report.text import LONGEST_LINE
from tests.report.pages import Page, text


def test_hundreds_of_classes_and_several_seeds_fit_the_page(tmp_path):
    rows = [{"text_a": "a", "label": f"c{n:03}", "prediction": f"c{n // 2:03}"} for n in range(300)]
    write_json_lines(tmp_path / "test.jsonl", [*rows, rows[0] | {"text_a": "a" * LONGEST_LINE}])
    step = Node("tasks/t/predict/test", "done", {"outputs": {"predictions": "test.jsonl"}}, {}, (), ())
    (found,) = confusion(Run(Results(tmp_path)), "t", [step, step])
    page = Page(str(_environment().get_template("confusion.html").module.by_class(found, True)))
    table, matrix = ([list(map(text, row)) for row in body] for body in page.find("//tbody"))
    assert (len(table), table[0]) == (200, ["c000", "50.00", "100.00", "66.67", "1"])
    assert (len(matrix), sum(int(cell) for row in matrix for cell in row[1:])) == (21, 600)
    assert matrix[-1] == ["all others", *["0"] * 10, *["4"] * 10, "520"]
    assert page.texts("//summary") == ["t on test 300 classes, with the answers of 2 seeds added up"]
    assert page.texts("//p")[0].endswith(": 2.")
