"""Killing a trainer that runs through the launcher alone, which needs no Snakemake."""

import multiprocessing
import shutil
import time


def legs_on(device, project, home):
    found = project.receipt(f"{home}/train")["legs"]
    assert {leg["ran_on"]["device"] for leg in found} == {device}
    return found


def assert_a_kill_changes_no_bit(project, home, capfd, device="gpu"):
    def outcome():
        project.build(step)
        return [leg["state_sha256"] for leg in legs_on(device, project, home)], project.digests(
            f"{home}/best"
        )

    step = f"{home}/train"
    unbroken = outcome()
    shutil.rmtree(project.results)
    run = multiprocessing.get_context("fork").Process(target=project.build, args=[step])
    run.start()
    while not list(project.results.glob(f"checkpoints/{step}/*/step-*")):
        assert run.is_alive()
        time.sleep(0.002)
    run.kill()
    run.join()
    capfd.readouterr()
    assert outcome() == unbroken
    said = capfd.readouterr().err
    assert "finished legs" in said
    assert " committed at step " in said
