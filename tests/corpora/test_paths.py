from pathlib import Path

import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.paths import find_files, pair_files

RESULTS = Path("results")


@pytest.fixture(autouse=True)
def files(project, monkeypatch):
    for name in (
        "wiki/b.txt",
        "wiki/a.txt",
        "wiki/.DS_Store",
        "wiki/more/c.txt",
        "odd [1].txt",
        "results/v.txt",
    ):
        project.write(name, "text")
    monkeypatch.chdir(project.folder)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["wiki"], ["wiki/a.txt", "wiki/b.txt", "wiki/more/c.txt"]),
        (["wiki/b.txt", "wiki/*.txt"], ["wiki/b.txt", "wiki/a.txt"]),
        (["odd [1].txt"], ["odd [1].txt"]),
        (["**/[cv].txt"], ["wiki/more/c.txt"]),
        (["results/*.txt"], ["results/v.txt"]),
    ],
)
def test_files_folders_and_globs(patterns, expected):
    assert find_files(patterns, "key", RESULTS) == expected


def test_an_absolute_path_inside_the_project_becomes_relative(project):
    assert find_files([str(project.folder.resolve() / "wiki/a.txt")], "key", RESULTS) == ["wiki/a.txt"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("wiki/*.gz", r"key: no file matches wiki/\*.gz"), ("wiki/a.text", "Did you mean 'wiki/a.txt'")],
)
def test_nothing_found_is_refused(pattern, message):
    with pytest.raises(UserError, match=message):
        find_files([pattern], "key", RESULTS)


def test_links_in_a_folder_are_followed_and_a_broken_one_is_refused(project):
    (project.folder / "linked").mkdir()
    (project.folder / "linked/more").symlink_to("../wiki/more")
    (project.folder / "linked/loop").symlink_to(".")
    assert find_files(["linked"], "key", RESULTS) == ["linked/more/c.txt"]
    (project.folder / "linked/gone.txt").symlink_to("nowhere")
    with pytest.raises(UserError, match=r"linked/gone\.txt is a broken link"):
        find_files(["linked"], "key", RESULTS)


def test_globs_of_a_parallel_corpus_are_paired_by_name_and_lists_in_order(project):
    for name in ("news.en", "news.de", "news.dev.en", "news.dev.de"):
        project.write(name, "text")
    paired = pair_files({"en": ["*.en"], "de": ["*.de"]}, "key", RESULTS)
    assert paired == {"en": ["news.dev.en", "news.en"], "de": ["news.dev.de", "news.de"]}
    listed = {"en": ["news.en", "wiki/a.txt"], "de": ["news.de", "wiki/b.txt"]}
    assert pair_files(listed, "key", RESULTS) == listed
    with pytest.raises(UserError, match="cannot be paired by name"):
        pair_files({"en": ["*.en"], "de": ["wiki/*.txt"]}, "key", RESULTS)
