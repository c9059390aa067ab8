"""The keys of a `pretraining` entry that shape its records. Each class is what one step depends on."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from corpusmill.core.models import Model
from corpusmill.core.settings import Settings, Share


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class ModelType(Settings):
    model_type: Annotated[Literal["bert", "albert", "electra"], BeforeValidator(_lower)] = "bert"


class Casing(Settings):
    lowercase: bool = True
    """Lower-case the text and strip its accents. Set it to false for a cased `vocab`."""


class Vocabulary(Casing):
    vocab_size: Annotated[int, Field(ge=16)]
    """The most pieces of a trained vocabulary."""


class Layout(ModelType):
    max_seq_length: Annotated[int, Field(ge=8)]
    max_predictions_per_seq: PositiveInt


class Instances(Layout, Casing):
    masked_lm_prob: Annotated[float, Field(gt=0, le=1)] = 0.15
    short_seq_prob: Share = 0.1


class Sharding(Settings):
    dupe_factor: PositiveInt
    """How often each document is cut and masked afresh."""
    shards: PositiveInt
    """Each is one job, which holds its records in memory to shuffle them."""


class Data(Sharding, Instances, Vocabulary, Model):
    corpus_kind = "documents"

    vocab: str | None = None
    """A WordPiece vocab.txt. Without it, one is trained."""
