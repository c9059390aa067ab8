"""What a results folder says of itself: config.resolved.yaml, steps.json and the plans."""

from collections.abc import Collection
from contextlib import suppress

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json, write_if_changed
from corpusmill.core.io.own_yaml import read_yaml
from corpusmill.core.provenance.lineage import RESOLVED, intact_outline, read_keepers, write_outline
from corpusmill.core.provenance.receipts import DAMAGE
from corpusmill.core.steps.step import home_of
from corpusmill.workflow.config.loading import check_config, resolved_text
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.planning.plans import Plans


def describe(config: Config, plans: Plans, due: Collection[str]) -> None:
    """As a run starts, which is to do the steps `due`. Results keep the settings that made them."""
    results, outdated = plans.results, set(filter(plans.is_outdated, plans.plans))
    listed = intact_outline(results)
    if not due and (outdated or (listed is not None and _is_true(listed, plans))):
        return
    untouched = set(map(home_of, outdated)) - set(map(home_of, due)) if listed else set()
    config, kept = _with_stored_entries(config, plans, untouched)
    steps = [name for name in plans.plans if home_of(name) not in kept]
    plans.write(steps)
    write_if_changed(results.root / RESOLVED, resolved_text(config))
    keepers = {name: keeper for name, keeper in plans.graph.keepers.items() if home_of(name) not in kept}
    keepers |= {name: keeper for name, keeper in read_keepers(results).items() if home_of(name) in kept}
    write_outline(results, [*steps, *(name for name in listed or () if home_of(name) in kept)], keepers)


def _is_true(listed: list[str], plans: Plans) -> bool:
    """It is not after a run of other settings has failed, or once an entry is removed."""
    with suppress(*DAMAGE):
        same = all(read_json(plans.results.plan(name)) == plans.plans[name] for name in plans.receipts)
        return same and plans.receipts.keys() <= set(listed) <= plans.plans.keys()
    return False


def _with_stored_entries(config: Config, plans: Plans, homes: set[str]) -> tuple[Config, set[str]]:
    """The config with these entries as the last run had them, if they fit in with the rest."""
    if not homes:
        return config, set()
    stored, merged, kept = read_yaml(plans.results.root / RESOLVED), config.model_dump(mode="json"), set()
    for section, _, name in (home.partition("/") for home in homes):
        if name in stored.get(section, ()):
            merged[section][name] = stored[section][name]
            kept.add(f"{section}/{name}")
    with suppress(UserError):
        return check_config(merged, RESOLVED), kept
    return config, set()
