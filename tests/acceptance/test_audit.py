import json
import shutil

import pytest
import yaml

from tests.acceptance.kitchen import timed_run
from tests.audit.test_replay import ELSEWHERE, statuses
from tests.project import CHECKOUT, Project

pytestmark = pytest.mark.acceptance


def test_the_demo_replays_as_identical_from_another_folder_locale_time_zone_and_hash_seed(
    frameworks, tmp_path
):
    demo = Project(tmp_path / "made here")
    shutil.copytree(CHECKOUT / "demo/data", demo.folder / "demo/data")
    demo.config = yaml.safe_load((CHECKOUT / "config.yaml").read_text())
    timed_run(demo, "the demo")
    steps = demo.json("steps.json")["steps"]
    demo.folder = demo.folder.rename(tmp_path / "moved")

    print(demo.command("audit", "verify", env=ELSEWHERE).stdout)
    found = json.loads(demo.command("audit", "replay", "--json", env=ELSEWHERE, timeout=None).stdout)
    assert statuses(found) == dict.fromkeys(steps, "identical")
    assert [each["step"] for each in found["steps"] if each["files"]] == []
    print(f"The replay is identical in all {len(steps)} steps.")
