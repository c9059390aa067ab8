"""One entry of `translation`: with `model` and no `student` it is a public model's, and else Marian's."""

from typing import Annotated, Any

from pydantic import PlainValidator, SerializeAsAny

from corpusmill.core.settings import Advice
from corpusmill.translation.public.settings import PublicTranslation
from corpusmill.translation.settings import Translation

AnyTranslation = Translation | PublicTranslation
OF_MARIAN = (
    "this key is for Marian's models, and the entry has only its `model`. Remove it, or add a `student`."
)
OF_PUBLIC = (
    "this key is for fine-tuning a public `model`, in an entry without a `student`. Remove it, or fine-tune "
    "the model in an entry of its own, and name that under `teachers`."
)


def translation_kind(given: dict[str, Any]) -> type[AnyTranslation]:
    is_marians = given.get("model") is None or given.get("student") is not None or given.get("teachers")
    return Translation if is_marians else PublicTranslation


def read_translation(given: Any) -> AnyTranslation:
    if not isinstance(given, dict):
        return given if isinstance(given, PublicTranslation) else Translation.model_validate(given)
    marian, public = Translation.config_keys().keys(), PublicTranslation.config_keys().keys()
    if translation_kind(given) is Translation:
        return Translation.model_validate(
            given | dict.fromkeys(given.keys() & public - marian, Advice(OF_PUBLIC))
        )
    # An entry that extends a chain switches its stages off with `null` or `[]`.
    own = {key: value for key, value in given.items() if value or key not in marian - public}
    return PublicTranslation.model_validate(
        own | dict.fromkeys(own.keys() & marian - public, Advice(OF_MARIAN))
    )


TranslationEntry = Annotated[
    SerializeAsAny[AnyTranslation], PlainValidator(read_translation, json_schema_input_type=AnyTranslation)
]
