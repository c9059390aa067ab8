"""Whatever stands at whichever key, a config is taken or refused by name."""

from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest

from corpusmill.core.errors import UserError
from corpusmill.workflow.config.files import read_config_file
from corpusmill.workflow.config.loading import check_config
from tests.project import CHECKOUT

# As YAML gives them, with numbers still text.
VALUES = [None, "", "0", "-1", "word", "9" * 400, [], ["0"], [None], [[]], [{}], {}, {"a": "1"}, {"a": []}]
DEMO = read_config_file(CHECKOUT / "config.yaml")
SECTIONS = {
    "": (),
    "corpus": ("corpora", "synthetic-pairs"),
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
    resolved = reduce(getitem, above, check_config(DEMO, "c.yaml").model_dump(mode="json"))
    refused = 0
    for *parents, key in (paths := list(key_paths(resolved, above))):
        for value in VALUES:
            given = deepcopy(DEMO)
            reduce(lambda mapping, name: mapping.setdefault(name, {}), parents, given)[key] = value
            try:
                check_config(given, "c.yaml")
            except UserError as error:
                assert not str(error).startswith("c.yaml: :"), (parents, key, value)
                refused += 1
    assert refused > len(paths) * len(VALUES) / 2
