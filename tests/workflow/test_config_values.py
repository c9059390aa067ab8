"""Whatever stands at whichever key, a config is taken or refused by name."""

from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest

from corpusmill.core.errors import UserError
from corpusmill.workflow.config.files import read_config_file
from corpusmill.workflow.config.loading import check_config
from corpusmill.workflow.experiments.settings import Experiment
from tests.project import CHECKOUT

# As YAML gives them, with numbers still text.
VALUES = [None, "", "0", "-1", "word", "9" * 400, [], ["0"], [None], [[]], [{}], {}, {"a": "1"}, {"a": []}]
DEMO = read_config_file(CHECKOUT / "config.yaml")
SECTIONS = {
    "": (),
    "corpus": ("corpora", "synthetic-pairs"),
    "experiment": ("experiments", "data-size"),
    **{
        family: (family, next(iter(DEMO[family])))
        for family in ("translation", "speech", "pretraining", "tasks")
    },
}


def key_paths(settings, above):
    for key, value in settings.items():
        yield (*above, key)
        if isinstance(value, dict) and above:
            yield from key_paths(value, (*above, key))


@pytest.mark.parametrize("section", SECTIONS)
@pytest.mark.slow
def test_no_value_at_any_key_gives_a_traceback(section):
    above = SECTIONS[section]
    demo = {key: value for key, value in DEMO.items() if key != "experiments" or key in above}
    resolved = reduce(getitem, above, check_config(demo, "c.yaml").model_dump(mode="json"))
    if "experiments" in above:
        resolved = dict.fromkeys(Experiment.model_fields) | reduce(getitem, above, demo)
        resolved["grid"] = {"dim": 0, "corpora.synthetic-pairs.filters": 0}
    refused = 0
    for *parents, key in (paths := list(key_paths(resolved, above))):
        for value in VALUES:
            given = deepcopy(demo)
            reduce(lambda mapping, name: mapping.setdefault(name, {}), parents, given)[key] = value
            try:
                check_config(given, "c.yaml")
            except UserError as error:
                assert not str(error).startswith("c.yaml: :"), (parents, key, value)
                refused += 1
    assert refused > len(paths) * len(VALUES) / 2
