"""The public models of one entry, by their names in scores.tsv. Asking for one adds its steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.sources import Source
from corpusmill.core.steps.step import Surroundings
from corpusmill.translation.public.finding import Public, PublicsOf, find_own, find_public
from corpusmill.translation.public.settings import PublicTranslation
from corpusmill.translation.public.steps import (
    TuningData,
    check_step,
    convert_step,
    export_step,
    tuning_steps,
)
from corpusmill.translation.roles import Origin
from corpusmill.translation.starts import tags_of

TEACHER = "teacher-0"


@dataclass(frozen=True)
class PublicModels:
    home: str
    exported: bool
    """Whether the teacher is exported to CTranslate2."""
    around: Surroundings
    add: Callable[..., str]
    publics_of: PublicsOf

    def own(self, entry: PublicTranslation, key: str, data: TuningData | None) -> dict[str, Public]:
        """It is fine-tuned if there is `data`. That can do harm, so where it started is scored too."""
        start = self._checked(TEACHER, find_own(entry, key, self.around, self.publics_of))
        if data is None:
            return self._with_export(TEACHER, start)
        tags = sorted({*start.tags, *tags_of(entry.train, self.around)})
        hidden = [tag for tag in tags_of([str(entry.dev)], self.around) if tag not in tags]
        best = self.add(*tuning_steps(self.home, TEACHER, entry, start, data, hidden))
        tuned = replace(start, source=Source(best), tags=tags)
        return {f"{TEACHER}-given": start} | self._with_export(TEACHER, tuned)

    def adopt(
        self, name: str, origin: Origin, key: str, languages: Sequence[str], in_ensemble: bool
    ) -> dict[str, Public]:
        """As a teacher or the backward model. Nothing if `origin` is no public model."""
        if not (found := find_public(origin, key, languages, self.around, self.publics_of)):
            return {}
        if origin.finetune:
            raise UserError(
                f"{key}: a public model is fine-tuned in an entry of its own, with `model: {origin.model}`, "
                "`train` and `dev`. Add one, and name it here as translation/NAME."
            )
        if in_ensemble:
            raise UserError(f"{key}: a public model cannot be part of an ensemble. Make it the only teacher.")
        return self._with_export(name, self._checked(name, found))

    def for_shards(self, name: str, model: Public) -> Public:
        return replace(model, converted=self.add(convert_step(f"{self.home}/{name}", model)))

    def _checked(self, name: str, model: Public) -> Public:
        check = check_step(f"{self.home}/{name}", model, self.exported and name == TEACHER)
        return replace(model, wording=self.add(*model.root.steps, check), converted=None)

    def _with_export(self, name: str, model: Public) -> dict[str, Public]:
        if not (self.exported and name == TEACHER):
            return {name: model}
        folder = self.add(export_step(f"{self.home}/{name}-ctranslate2", model))
        return {name: model, f"{name}-ctranslate2": replace(model, converted=folder)}
