import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.paths import find_files


@pytest.fixture(autouse=True)
def files(project, monkeypatch):
    for name in ("wiki/b.txt", "wiki/a.txt", "wiki/.DS_Store", "wiki/more/c.txt", "odd [1].txt"):
        project.write(name, "text")
    monkeypatch.chdir(project.folder)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["wiki"], ["wiki/a.txt", "wiki/b.txt", "wiki/more/c.txt"]),
        (["wiki/b.txt", "wiki/*.txt"], ["wiki/b.txt", "wiki/a.txt"]),
        (["odd [1].txt"], ["odd [1].txt"]),
    ],
)
def test_files_folders_and_globs(patterns, expected):
    assert find_files(patterns, "key") == expected


def test_an_absolute_path_inside_the_project_becomes_relative(project):
    assert find_files([str(project.folder.resolve() / "wiki/a.txt")], "key") == ["wiki/a.txt"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("wiki/*.gz", r"key: no file matches wiki/\*.gz"), ("wiki/a.text", "Did you mean 'wiki/a.txt'")],
)
def test_nothing_found_is_refused(pattern, message):
    with pytest.raises(UserError, match=message):
        find_files([pattern], "key")
