from pathlib import Path

import pytest
import yaml

from corpusmill.core.errors import UserError
from corpusmill.workflow.config.loading import check_config
from corpusmill.workflow.graph import Graph

A, B, URL = "a" * 64, "b" * 64, "https://host.invalid/f.tgz"


def graph(*entries):
    corpora = {name: yaml.safe_load(f"{{{entry}}}") for name, entry in zip("cde", entries, strict=False)}
    return Graph(check_config({"corpora": corpora}, "config"))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("format: text", "c.path: this key is required, unless there is a `url`"),
        (f"format: text, path: a, sha256: {A}", "c.sha256: this is for a `url`"),
        ("format: text, url: data/a.txt", "c.url: this must start with https://"),
        ("format: text, url: 'https://me:hunter/2@host.invalid/f'", "c.url: .* write / as %2F"),
        ("format: text, url: [[a]]", "c.url: give a URL or a list"),
        (f"format: text, url: {URL}, sha256: {A[:32]}", "c.sha256: .* 64 hexadecimal digits"),
        (f"format: text, url: [{URL}, {URL}2], sha256: {A}", "c.sha256: give one for each `url`"),
        (f"format: text, url: {URL}, path: ../a", "c.path: with `url`, this names what is in the archive"),
        (f"format: text, url: {URL}, path: /a", "c.path: with `url`"),
        (f"format: tsv, url: {{en: {URL}, de: {URL}2}}", "c.url: `tsv` takes a URL or list, not a mapping"),
        (f"format: parallel, url: {URL}", "c.path: `parallel` needs a `url` for each language, or"),
        (f"format: parallel, url: {{en: {URL}}}", "c.url: `parallel` needs two languages"),
        (
            f"format: parallel, url: {{en: {URL}, de: {URL}2}}, sha256: {{en: {A}}}",
            "c.sha256: give one for each",
        ),
        (
            f"format: parallel, url: {{en: {URL}, de: {URL}}}, path: {{en: a, fr: b}}",
            "c.url: `path` has en and fr",
        ),
    ],
)
def test_a_wrong_entry_is_refused_by_its_key(entry, message):
    with pytest.raises(UserError, match=f"corpora.{message}") as refusal:
        graph(entry)
    assert "hunter" not in str(refusal.value)


def test_corpora_share_a_url_with_its_checksum_and_login():
    with_login = URL.replace("//", "//me:word@")
    found = graph(
        f"format: text, url: '{with_login}#part'", f"format: text, url: {URL}, sha256: 'SHA256:{A.upper()}'"
    )
    (step,), (handed,) = found.downloads.steps, found.downloads.beyond_plans()
    assert step.settings == {"url": URL, "sha256": A}
    assert (handed.url, handed.sha256) == (with_login, A)
    assert not any(Path().iterdir())


def test_one_url_cannot_have_two_checksums():
    with pytest.raises(UserError, match=r"corpora\.d\.sha256: corpora\.c has another"):
        graph(*(f"format: text, url: {URL}, sha256: {digest}" for digest in (A, B)))


def test_urls_that_differ_only_in_a_hidden_part_are_never_taken_for_one():
    train, dev = (f"format: text, url: '{URL}?key={name}'" for name in ("train", "dev"))
    with pytest.raises(UserError, match="Give each its `sha256`"):
        graph(train, dev)
    assert len(graph(f"{train}, sha256: {A}", f"{dev}, sha256: {B}").downloads.steps) == 2


def test_a_space_in_a_url_lays_no_token_bare():
    (step,) = graph("format: text, url: 'https://host.invalid/my file?token=hunter2'").downloads.steps
    assert step.settings["url"] == "https://host.invalid/my%20file?token=REDACTED"
    assert step.name.startswith("downloads/my_file-")
