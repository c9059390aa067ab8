"""What jobs ask for, and when they are given up. No scheduler is needed."""

import time
from contextlib import chdir, suppress
from types import SimpleNamespace

import pytest

from corpusmill.core.errors import Crash, UserError
from corpusmill.core.io.files import write_json
from corpusmill.core.steps.attempts import Attempts
from corpusmill.core.steps.job_specs import JobSpec
from corpusmill.core.steps.watch import Pace
from corpusmill.workflow.cluster import slurm, slurm_watch
from corpusmill.workflow.cluster.placement import Placement
from corpusmill.workflow.cluster.slurm import Partition, parse_partitions
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from tests.project import Project

TRAIN = "pretraining/m/train"


@pytest.fixture
def project(tmp_path):
    with chdir(tmp_path):
        yield Project(tmp_path, "pretraining")


def placed(project, scheduler="other", defaults=None):
    project.save_config()
    graph = Graph(config := load_config([]))
    return Placement(config, graph, "run", scheduler, defaults or {}), graph.steps


def attempt(project, number, ending, leg=None, step=TRAIN):
    attempts = Attempts(project_results(project), step, "run")
    with (
        suppress(BaseException),
        attempts.recorded(JobSpec("run", number, True, True, "cpu", 1, 1, None, {})),
    ):
        if leg is not None:
            progress = {"key": "k", "leg": leg, "step": 100 * leg + 40, "settings": {"leg_steps": 100}}
            write_json(
                project.results / f"checkpoints/{step}/progress.json", {"format_version": 1, **progress}
            )
        raise ending
    return attempts


def project_results(project):
    project.save_config()
    return load_config([]).folder


def test_a_request_follows_the_preset_the_workers_and_the_user(project):
    def asked():
        placement, steps = placed(project)
        return [placement.resources(steps[TRAIN], 1)[key] for key in ("mem_mb", "runtime")]

    laptop = asked()
    project.model("pretraining")["preset"] = "full"
    full = asked()
    assert full[0] > laptop[0] and full[1] > laptop[1]
    project.model("pretraining")["workers"] = 2
    assert asked() == [2 * full[0], full[1]]
    project.config["resources"] = {
        "pretraining/*": {"mem_mb": "1.5 GB", "runtime": 5},
        "*/train": {"runtime": "2d"},
    }
    assert asked() == [1500, 2880]
    project.config["cluster"] = {"max_runtime": "4h"}
    assert asked() == [1500, 240]


def test_a_large_corpus_is_queued_and_asks_for_longer_and_a_small_one_stays_here(project):
    placement, steps = placed(project)
    small = placement.resources(steps["corpora/stories"], 1)
    assert [placement.is_queued(steps["corpora/stories"], number) for number in (1, 2)] == [False, True]
    with (project.folder / "data/train.txt.gz").open("ab") as file:
        file.truncate(20_000_000_000)
    placement, steps = placed(project)
    large = placement.resources(steps["corpora/stories"], 1)
    assert large["runtime"] >= 10 * small["runtime"]
    assert placement.is_queued(steps["corpora/stories"], 1)
    assert placement.is_queued(steps["pretraining/m/data"], 1)  # Although its own input is not made yet.
    assert not placement.is_queued(steps["corpora/stories-dev"], 1)


def test_memory_doubles_up_to_a_cap_but_not_for_a_time_limit(project):
    project.config["resources"] = {"*": {"mem_mb": 1000}}
    placement, steps = placed(project)
    assert [placement.resources(steps[TRAIN], n)["mem_mb"] for n in (1, 2, 3, 9)] == [1000, 2000, 4000, 4000]
    for step, growth in ((TRAIN, 1), ("corpora/stories", 2)):
        attempt(project, 1, KeyboardInterrupt(), step=step)
        first, second = (placement.resources(steps[step], number) for number in (1, 2))
        assert (second["mem_mb"], second["runtime"]) == (1000, growth * first["runtime"])


def test_on_a_cluster_its_settings_and_not_this_machine_choose_the_device(project):
    project.model("pretraining").update(device="auto", workers=2)
    placement, steps = placed(project, defaults={"slurm_partition": "own"})
    assert [placement.resources(steps[TRAIN], 1)[key] for key in ("gpu", "slurm_partition")] == [0, "own"]
    project.config["cluster"] = {"partition": "cpus", "gpu_partition": "cards", "account": "lab"}
    placement, steps = placed(project)
    keys = ("gpu", "slurm_partition", "slurm_account")
    assert [placement.resources(steps[TRAIN], 1)[key] for key in keys] == [2, "cards", "lab"]
    assert [placement.resources(steps["corpora/stories"], 1)[key] for key in keys] == [0, "cpus", "lab"]


def test_nodes_are_for_slurm_and_elsewhere_all_workers_share_a_machine(project):
    project.model("pretraining").update(workers=4, nodes=2, threads=3)
    placement, steps = placed(project, scheduler=None)
    assert (placement.nodes(steps[TRAIN]), placement.threads(steps[TRAIN])) == (1, 12)
    assert placed(project, "slurm")[0].threads(steps[TRAIN]) == 6
    with pytest.raises(UserError, match="only Slurm can spread it over 2 nodes"):
        placed(project, "other")[0].threads(steps[TRAIN])


@pytest.mark.parametrize(
    ("section", "message"),
    [
        (
            {"resources": {"pretraining/m/trian": {}}},
            "no step has such a name. Did you mean 'pretraining/m/train'",
        ),
        ({"resources": {"*": {"runtime": "1:30:00"}}}, "Write it as minutes, such as 90, or as 12h or 2d"),
        ({"cluster": {"partiton": "a"}}, "cluster.partiton: unknown key. Did you mean 'partition'"),
    ],
)
def test_bad_settings_are_refused(project, section, message):
    project.config |= section
    with pytest.raises(UserError, match=message):
        placed(project)


def test_a_trainer_is_tried_again_for_as_long_as_it_ends_legs(project):
    for number in range(1, 6):
        assert attempt(project, number, KeyboardInterrupt(), leg=number).verdict(number, trains=True) is None
    assert attempt(project, 6, KeyboardInterrupt(), leg=5).verdict(6, trains=True) is None
    verdict = attempt(project, 7, KeyboardInterrupt(), leg=5).verdict(7, trains=True)
    assert verdict.startswith("2 attempts in a row finished no new leg.")
    assert "about 40 updates into a leg of 100. A leg must fit in one job: lower `leg_steps`" in verdict
    assert Attempts(project_results(project), TRAIN, "a later run").verdict(0, trains=True) is None


def test_a_named_fault_is_final_and_a_crash_or_a_refused_job_is_not(project):
    assert "did not start" in Attempts(project_results(project), TRAIN, "run").verdict(2, trains=True)
    assert attempt(project, 1, Crash("NCCL timed out.", 1), leg=1).verdict(1, trains=True) is None
    assert (
        attempt(project, 2, UserError("Training diverged."), leg=2).verdict(2, True) == "Training diverged."
    )


def test_the_length_of_a_leg_is_foreseen_from_this_attempt_alone():
    def at(step):
        return {"step": step, "steps": 9000, "settings": {"leg_steps": 1000}}

    pace = Pace(stale=at(1700))
    seen = [(at(1700), 0), (at(1000), 50), (at(1010), 300), (at(1010), 305), (at(1030), 320)]
    assert [pace.leg_seconds(*each) for each in seen] == [None, None, None, None, 1000]


def test_slurms_listing_is_read():
    listing = "cpu*|2-00:00:00|191000+|40|(null)|12\ngpu|infinite|500000|64|gpu:a100:4(S:0-1),shard:8|3\n"
    found = parse_partitions(listing + "gpu|infinite|90000|96|gpu:2|1\ndebug|30:00|1|1|(null)|1\n")
    assert found[None] == found["cpu"] == Partition("cpu", 2880, 191000, 40, 0, 12)
    assert found["gpu"] == Partition("gpu", None, 500000, 96, 4, 4)
    assert found["debug"].minutes == 30


def test_a_job_that_stays_preempted_or_unlisted_is_lost(monkeypatch):
    def lost_at(seconds, states):
        monkeypatch.setattr(slurm_watch, "time", SimpleNamespace(monotonic=lambda: start + seconds))
        monkeypatch.setattr(slurm, "job_states", lambda: states)
        return watch.lost(["requeued", "preempted", "forgotten", "running"])

    watch, start = slurm_watch.Watch(), time.monotonic()
    first = {"requeued": "PREEMPTED", "preempted": "PREEMPTED", "running": "RUNNING"}
    assert lost_at(61, first) == lost_at(122, first | {"requeued": "PENDING"}) == set()
    assert lost_at(183, None) == set()  # Slurm does not answer.
    assert lost_at(244, first) == {"preempted", "forgotten"}
