"""One entry of `tasks`: its `task` chooses which keys it has."""

from typing import Annotated, Any, get_args

from pydantic import PlainValidator, SerializeAsAny
from pydantic_core import PydanticKnownError

from corpusmill.core.errors import suggest
from corpusmill.core.settings import Advice, wrong_key
from corpusmill.tasks.classification.settings import Classification
from corpusmill.tasks.entry import TaskEntry, task_name
from corpusmill.tasks.retrieval.settings import InverseCloze, RetrieverEvaluation, RetrieverFineTuning
from corpusmill.tasks.zero_shot.settings import Lambada, Wikitext

AnyTask = Classification | Lambada | Wikitext | InverseCloze | RetrieverFineTuning | RetrieverEvaluation
TASKS: dict[str, type[TaskEntry]] = {name: entry for entry in get_args(AnyTask) for name in entry.tasks()}


def read_task(given: Any) -> TaskEntry:
    if not isinstance(given, dict):
        raise PydanticKnownError("dict_type")
    if "task" not in given:
        raise wrong_key("task", f"this key is required. Choose from: {', '.join(TASKS)}.")
    name = task_name(given["task"])
    if name not in TASKS:
        raise wrong_key("task", f"there is no task '{given['task']}'. {suggest(name, TASKS)}")
    foreign = {
        key: Advice(f"{name} has no use for this key. It is for {', '.join(others)}.")
        for key in given
        if (others := tasks_with(key)) and name not in others
    }
    return TASKS[name].model_validate(given | foreign)


def tasks_with(key: str) -> list[str]:
    return [name for name, entry in TASKS.items() if key in entry.model_fields]


Task = Annotated[SerializeAsAny[TaskEntry], PlainValidator(read_task, json_schema_input_type=AnyTask)]
