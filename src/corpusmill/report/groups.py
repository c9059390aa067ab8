"""Steps that are alike, such as shards, taken as one; and what each group cost."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from os.path import commonpath

from corpusmill.report.run import Node, State, figure, most_pressing


@dataclass(eq=False)
class Group:
    steps: list[Node] = field(default_factory=list)
    parents: list["Group"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return commonpath([step.name for step in self.steps])

    @property
    def home(self) -> str:
        return self.steps[0].home

    @property
    def is_corpus(self) -> bool:
        return self.steps[0].is_corpus

    @property
    def state(self) -> State:
        return most_pressing(self.steps)

    @property
    def finished(self) -> int:
        return sum(step.state == "done" for step in self.steps)

    @property
    def seconds(self) -> float:
        return sum(map(seconds, self.steps))

    @property
    def cpu_seconds(self) -> float:
        return float(sum(figure(step, "cpu_seconds") for step in self.steps))

    @property
    def memory_mb(self) -> float:
        return float(max((figure(step, "peak_memory_mb") for step in self.steps), default=0))


def seconds(step: Node) -> float:
    """A receipt times the last attempt, and a trainer's legs may be from earlier ones."""
    return float(max(figure(step, "seconds"), sum(leg["seconds"] for leg in figure(step, "legs") or ())))


def siblings(step: Node) -> Hashable:
    """The same for steps of one script whose names differ only in a shard's number, or in their last part."""
    parts = step.name.split("/")
    if step.is_corpus or len(parts) > 3:
        parts.pop()
    return (step.plan["script"], *parts[:2], *(part for part in parts[2:] if not part.isdigit()))


def groups(steps: Sequence[Node], kind: Callable[[Node], Hashable] = siblings) -> list[Group]:
    """Parents first. Steps are alike if they are of one kind and feed the same groups.

    So shards merge, a dev set stays apart from the test sets, and the groups can form no cycle.
    """
    found: dict[Hashable, Group] = {}
    feeds: defaultdict[str, set[Group]] = defaultdict(set)
    group_of: dict[str, Group] = {}
    for step in reversed(steps):
        key = (kind(step), frozenset(feeds[step.name]))
        group = group_of[step.name] = found.setdefault(key, Group())
        group.steps.insert(0, step)
        for parent in step.sources:
            feeds[parent].add(group)
    ordered = list(reversed(found.values()))
    for group in ordered:
        parents = (group_of.get(parent) for step in group.steps for parent in step.sources)
        group.parents = list(dict.fromkeys(filter(None, parents)))
    return ordered
