import os
import time

import pytest

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.provenance.redaction import redact, redacted_log
from corpusmill.core.steps.step import Step
from tests.audit.tampering import with_hook

SECRETS = {
    "HF_TOKEN": "hf_madeUpForTheTest",
    "PIP_INDEX_URL": "https://me:index%2Fpassword@index.invalid/simple",
}
CARELESS = """
import os
from corpusmill.core.errors import UserError
from corpusmill.corpora import reading
read = reading.read_corpus
def careless(job, settings):
    told = f"{os.environ['HF_TOKEN']} index/password https://x.invalid/f?X-Amz-Signature=signed0123"
    print(dict(os.environ))
    job.say(told)
    job.report["told"] = [told]
    if job.name == "corpora/bad":
        raise UserError(told)
    read(job, settings)
reading.read_corpus = careless
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://me:p@ss@host.invalid/a@b", "https://REDACTED@host.invalid/a@b"),
        ("'git+ssh://ghp_abc@host.invalid'", "'git+ssh://REDACTED@host.invalid'"),
        (
            "s3://b/k?v=1&X-Amz-Credential=AK%2F1&sig=x y",
            "s3://b/k?v=1&X-Amz-Credential=REDACTED&sig=REDACTED y",
        ),
        (
            "http://h.invalid/?api_key=abc#access_token=d",
            "http://h.invalid/?api_key=REDACTED#access_token=REDACTED",
        ),
        ("{'Authorization': 'Bearer abc.def'}", "{'Authorization': 'Bearer REDACTED'}"),
        ("https://host.invalid/@me?tokens=3 me@host.invalid key=1", None),
    ],
)
def test_credentials_go_and_all_else_stays(text, expected):
    assert redact(text) == redact(redact(text)) == (expected or text)


@pytest.mark.parametrize(
    ("name", "is_secret"),
    [
        ("WANDB_API_KEY", True),
        ("AWS_SECRET_ACCESS_KEY", True),
        ("PGPASSWORD", True),
        ("SLURM_JWT", True),
        ("HF_TOKEN_PATH", False),
        ("TOKENIZERS_PARALLELISM", False),
        ("SSH_AUTH_SOCK", False),
        ("MONKEY", False),
    ],
)
def test_a_variable_is_secret_by_its_name(monkeypatch, name, is_secret):
    monkeypatch.setenv(name, "made-up-value")
    assert redact("a made-up-value.") == ("a REDACTED." if is_secret else "a made-up-value.")


def test_a_log_never_holds_a_secret_even_if_it_comes_in_two_writes(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "made-up-value")
    with redacted_log(log := tmp_path / "step.log") as file:
        os.write(file.fileno(), b"first \xff\nmade-up")
        while not log.read_bytes():
            time.sleep(0.01)
        assert (log.read_bytes(), list(tmp_path.iterdir())) == (b"first \xff\n", [log])
        os.write(file.fileno(), b"-value")
    assert log.read_bytes() == b"first \xff\nREDACTED"


def test_a_new_password_changes_no_plan(tmp_path):
    steps = (Step("s", "s.py", 1, {}, settings={"url": [f"https://me:{word}@host.invalid"]}) for word in "ab")
    one, other = (step.plan(DigestCache(tmp_path)) for step in steps)
    assert one == other
    assert one["settings"] == {"url": ["https://REDACTED@host.invalid"]}


@pytest.mark.slow
def test_no_secret_reaches_a_receipt_log_config_report_or_the_terminal(project):
    project.write("text.txt", "A line.\n")
    project.config["corpora"] = {name: {"format": "text", "path": "text.txt"} for name in ("good", "bad")}
    project.config["wandb"] = {"mode": "offline", "group": "https://me:inTheConfig@host.invalid"}
    variables = SECRETS | with_hook(project, "corpora/read.py", CARELESS)
    done = project.run("data", "--keep-going", succeeds=False, env=variables)
    project.command("report", env=SECRETS)
    kept = {path: path.read_bytes() for path in project.results.rglob("*") if path.is_file()}
    for name in (
        "receipts/corpora/good.json",
        "logs/corpora/good.log",
        "logs/corpora/bad.failed",
        "report.html",
    ):
        assert b"REDACTED" in kept[project.results / name]
    for secret in (b"madeUp", b"Fpassword", b"index/password", b"signed0123", b"inTheConfig"):
        assert [path for path, content in kept.items() if secret in content] == []
        assert secret.decode() not in done.stdout + done.stderr
