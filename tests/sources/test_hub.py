"""The hub's refusals, from a server on loopback that gives the hub's own error codes."""

import pytest
from pydantic import TypeAdapter, ValidationError

from corpusmill.core.errors import UserError
from corpusmill.core.hub import Revision
from tests.project import Project


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (401, "GatedRepo", r"gated\. Log in at https://huggingface.co/lab/model and accept .* HF_TOKEN"),
        (401, "RepoNotFound", r"Check its spelling\. If it is private .* HF_TOKEN"),
        (404, "RevisionNotFound", r"no branch, tag or commit 'refs/pr/7'\. Mend `model_revision`"),
    ],
)
def test_a_refusal_says_what_to_do(server, tmp_path, monkeypatch, status, code, message):
    project = Project(tmp_path, "tasks")
    project.model("tasks").update(model="lab/model", model_revision="refs/pr/7")
    server.faults.extend([{"status": status, "headers": {"X-Error-Code": code}}] * 5)
    given = {"HF_ENDPOINT": f"http://{server.host}", "HF_HOME": str(tmp_path), "HF_TOKEN": "hf_madeup0000"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=message):
        project.build("hub/lab--model@refs--pr--7")
    (asked, *_) = (each for each in server.requests if "lab/model" in each["path"])
    assert "/revision/refs%2Fpr%2F7" in asked["path"]
    assert "Bearer hf_madeup0000" in asked.values()


@pytest.mark.parametrize("revision", ["refs/../..", "/main", "main/", "a//b"])
def test_a_revision_is_no_path(revision):
    with pytest.raises(ValidationError):
        TypeAdapter(Revision).validate_python(revision)
