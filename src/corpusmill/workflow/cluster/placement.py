"""Where each step runs, and what its job asks for."""

from typing import Any, Literal

from corpusmill.core.errors import UserError
from corpusmill.core.gpus import gpus_wanted
from corpusmill.core.machine import has_gpu
from corpusmill.core.steps.attempts import Attempts
from corpusmill.core.steps.step import Step
from corpusmill.workflow.cluster import slurm
from corpusmill.workflow.cluster.demands import Demands, row_of
from corpusmill.workflow.cluster.slurm_limits import Limits, least, limits
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.graph import Graph

# Each retry doubles what may have been too little, up to this many times the first request.
MOST_GROWTH = 4
Scheduler = Literal["slurm", "other"]


class Placement:
    def __init__(
        self, config: Config, graph: Graph, run: str, scheduler: Scheduler | None, defaults: dict[str, str]
    ) -> None:
        """`defaults` are the profile's `default-resources`, which stand where `cluster` is silent."""
        self.scheduler, self.run = scheduler, run
        self._results, self._cluster, self._defaults = config.folder, config.cluster, defaults
        self._demands = Demands(config, graph)
        self.without_gpu: set[str] = set()
        """The steps whose framework has said that it cannot use this machine's GPU."""

    def device(self, step: Step) -> Literal["cpu", "gpu"]:
        """On a cluster, whatever the login node has."""
        asked = step.settings.get("device", "auto")
        if step.environment is None or asked == "cpu" or step.name in self.without_gpu:
            return "cpu"
        if self.scheduler:
            return (
                "cpu" if not row_of(step)["gpu"] else self._cluster.auto_device if asked == "auto" else "gpu"
            )
        return "gpu" if row_of(step)["gpu"] and (asked == "gpu" or has_gpu()) else "cpu"

    def nodes(self, step: Step) -> int:
        nodes = self._demands.nodes(step) if self.scheduler else 1
        if nodes > 1 and self.scheduler != "slurm":
            raise UserError(f"{step.name}: only Slurm can spread it over {nodes} nodes. Set `nodes: 1`.")
        return nodes

    def threads(self, step: Step) -> int:
        """On each node."""
        return step.threads * step.workers // self.nodes(step)

    def gpus(self, step: Step) -> int:
        """On each node."""
        return (
            gpus_wanted(dict(step.settings), step.workers) // self.nodes(step)
            if self.device(step) == "gpu"
            else 0
        )

    def is_queued(self, step: Step, attempt: int) -> bool:
        """A tiny step that has failed once may not be so tiny."""
        if not self.scheduler or row_of(step)["network"]:
            return False
        return attempt > 1 or not self._demands.of(step, self.nodes(step)).is_tiny

    def partition(self, step: Step) -> str | None:
        own = self._cluster.gpu_partition if self.gpus(step) else None
        return own or self._cluster.partition or self._defaults.get("slurm_partition")

    def resources(self, step: Step, attempt: int) -> dict[str, Any]:
        nodes, gpus = self.nodes(step), self.gpus(step)
        demand = self._demands.of(step, nodes)
        stopped = Attempts(self._results, step.name, self.run).stopped if attempt > 1 else 0
        # A trainer carries on where it was stopped. Any other step starts again, and needs longer.
        extends = step.stage != "train" and not demand.runtime_is_given
        asked = {
            "mem_mb": demand.mem_mb * min(2 ** max(attempt - 1 - stopped, 0), MOST_GROWTH),
            "runtime": demand.runtime * min(2 ** (stopped * extends), MOST_GROWTH),
            "gpu": gpus,
        }
        return asked | self._of_cluster(step, asked, nodes, gpus) if self.scheduler else asked

    def _of_cluster(self, step: Step, asked: dict[str, int], nodes: int, gpus: int) -> dict[str, Any]:
        cluster, partition = self._cluster, self.partition(step)
        known = slurm.partition(partition) if self.scheduler == "slurm" else None
        model = (cluster.gpu_model or self._defaults.get("gpu_model")) if gpus else None
        account = cluster.account or self._defaults.get("slurm_account")
        most = limits(known, account, self._defaults.get("qos"), nodes) if known else Limits(None, None)
        request = {
            "mem_mb": least(asked["mem_mb"], cluster.max_mem_mb, most.mem_mb),
            "runtime": least(asked["runtime"], cluster.max_runtime, most.minutes),
            "slurm_account": account if account and (not known or slurm.keeps_accounts()) else None,
            "slurm_partition": partition,
            "nodes": nodes,
        }
        if nodes == 1:  # With any other `tasks`, the plugin may start the job once for each GPU.
            return request | ({"gpu_model": model, "tasks": 0} if gpus else {})
        # `mpi` has the plugin leave srun to us. `gpu` would count the cards of all nodes together.
        gres = ":".join(filter(None, ("gpu", model, str(gpus)))) if gpus else None
        return request | {"mpi": "srun", "tasks": nodes, "tasks_per_gpu": 0, "gpu": None, "gres": gres}

    def note_on_devices(self, steps: list[Step]) -> str | None:
        """For a user who may take it that `auto` finds a cluster's GPUs."""
        trainers = [
            step for step in steps if step.stage == "train" and step.settings.get("device", "auto") == "auto"
        ]
        if not trainers or self._cluster.device or self._cluster.auto_device == "gpu":
            return None
        return "Models with `device: auto` will train on CPUs. For GPUs, set `cluster: {device: gpu}`."

    def misfit(self, step: Step) -> str | None:
        """Why Slurm could never start the step's job."""
        if self.scheduler != "slurm" or not (known := slurm.partition(self.partition(step))):
            return None
        for what, wanted, most, remedy in (
            ("GPUs on a node", self.gpus(step), known.gpus, "Set `cluster.gpu_partition`, or raise `nodes`"),
            ("cores on a node", self.threads(step), known.cpus, "Lower `threads`, or raise `nodes`"),
            ("nodes", self.nodes(step), known.nodes, "Lower `nodes`"),
        ):
            if wanted > most:
                return f"{step.name} needs {wanted} {what}, and partition {known.name} has {most}. {remedy}."
        return None
