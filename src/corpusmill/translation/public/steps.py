"""The steps of one public model. `home` is the folder that they are named after, as for a Marian model."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from corpusmill.core.settings import Training
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.translation.model.steps import Inputs
from corpusmill.translation.public.finding import Public
from corpusmill.translation.public.settings import PairTuning, PublicTranslation, Search
from corpusmill.translation.roles import Decoding, Role

ONLY_MARIANS = Decoding.model_fields.keys() - Search.model_fields.keys()


def _hiding(tags: Sequence[str]) -> dict[str, list[str]]:
    return {"hidden_tags": list(tags)} if tags else {}


def check_step(home: str, model: Public, exported: bool) -> Step:
    settings = {"languages": list(model.languages), **model.wish} | (
        {"ctranslate2": True} if exported else {}
    )
    return new_step("check_translator", home, settings=settings, **model.root.beside({}))


class TuningData(NamedTuple):
    pairs: str
    dev: Sequence[str]
    """Its pairs, and each one's further columns if it may have any."""
    sizes: str | None


def tuning_steps(
    home: str, name: str, entry: PublicTranslation, start: Public, given: TuningData, hidden: Sequence[str]
) -> list[Step]:
    """`home` is the entry's here, and `hidden` are the tags that only dev has."""
    read = {"pairs": [given.pairs], "dev": given.dev[:1]} | (
        {"about": given.dev[1:]} if given.dev[1:] else {}
    )
    data = new_step("write_tuning_pairs", home, inputs=read)
    inputs = {key: [path] for key, path in data.outputs.items()} | {"wording": [start.wording]}
    train = new_step(
        "train_marian",
        f"{home}/{name}",
        "public",
        settings=entry.part(Training, PairTuning) | entry.mixing | _hiding(hidden),
        threads=entry.threads,
        workers=entry.workers,
        **start.source.beside(inputs | ({"sizes": [given.sizes]} if given.sizes else {})),
    )
    return [data, train]


def convert_step(home: str, model: Public) -> Step:
    return new_step("convert_translator", home, **model.source.beside({"wording": [model.wording]}))


def export_step(home: str, model: Public) -> Step:
    return new_step(
        "export_marian_model", home, "public", **model.source.beside({"wording": [model.wording]})
    )


def running(model: Public, role: Role, settings: Mapping[str, Any], inputs: Inputs) -> dict[str, Any]:
    """The arguments of a step that runs the model on one device. Marian's own settings are left out."""
    own = {key: value for key, value in settings.items() if key not in ONLY_MARIANS}
    own |= _hiding([tag for tag in settings.get("tags", ()) if tag not in model.tags])
    own |= role.model_dump(include={"device", "gpus"}, exclude_defaults=True)
    own |= {"gpus": own["gpus"][:1]} if "gpus" in own else {}
    more = {"wording": [model.wording]} | ({"converted": [model.converted]} if model.converted else {})
    return {"settings": own, "threads": role.threads, **model.source.beside({**inputs, **more})}


def predict_step(
    home: str,
    role: Role,
    model: Public,
    tags: Sequence[str],
    corpus: str,
    pairs: str,
    about: str | None = None,
) -> Step:
    """`tags` are the corpus's."""
    settings = role.part(Search) | {"reverse": home.endswith("/backward")} | ({"tags": tags} if tags else {})
    inputs = {"pairs": [pairs]} | ({"about": [about]} if about else {})
    return new_step("translate", home, "public", corpus=corpus, **running(model, role, settings, inputs))
