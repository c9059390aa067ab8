"""A model's shape, and the names of its parts, both in the words of transformers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from corpusmill.core.errors import UserError

GENERATOR = "generator"
"""The folder, within an ELECTRA's own, that has its generator. Its weights' names begin with it too."""
ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")
ROBERTAS = ("roberta", "xlm-roberta")
"""BERT's encoder with one segment and no next sentence. They are trained further, and never from nothing."""


class Layer(NamedTuple):
    query: str
    key: str
    value: str
    attention_output: str
    attention_norm: str
    widen: str
    narrow: str
    output_norm: str


class WordHead(NamedTuple):
    dense: str
    norm: str
    bias: str
    decoder: str
    """transformers' second name for the word embeddings and `bias`."""


BERT_LAYER = Layer(
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
ALBERT_LAYER = Layer(
    "attention.query",
    "attention.key",
    "attention.value",
    "attention.dense",
    "attention.LayerNorm",
    "ffn",
    "ffn_output",
    "full_layer_layer_norm",
)
WORD_HEADS = {
    "bert": WordHead(
        "cls.predictions.transform.dense",
        "cls.predictions.transform.LayerNorm",
        "cls.predictions.bias",
        "cls.predictions.decoder",
    ),
    "albert": WordHead(
        "predictions.dense", "predictions.LayerNorm", "predictions.bias", "predictions.decoder"
    ),
    "roberta": WordHead("lm_head.dense", "lm_head.layer_norm", "lm_head.bias", "lm_head.decoder"),
    "electra": WordHead(
        "generator_predictions.dense",
        "generator_predictions.LayerNorm",
        "generator_lm_head.bias",
        "generator_lm_head",
    ),
}
# The two dense layers that answer yes or no: of a pair of sentences, or in ELECTRA of each token.
DECISION_HEADS = {
    "bert": ("bert.pooler.dense", "cls.seq_relationship"),
    "albert": ("albert.pooler", "sop_classifier.classifier"),
    "electra": ("discriminator_predictions.dense", "discriminator_predictions.dense_prediction"),
}


def require_known_type(model_type: Any, folder: Path) -> str:
    if model_type not in (*DECISION_HEADS, *ROBERTAS):
        raise UserError(
            f"{folder} is a model of type {model_type}, and pretraining goes on only from a bert, roberta, "
            "xlm-roberta, albert or electra. Name one of those, or use this one as a task's `model`."
        )
    return str(model_type)


@dataclass(frozen=True)
class Shape:
    """One encoder with its heads."""

    model_type: str
    vocab_size: int
    embedding_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int = 2
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    is_generator: bool = False
    first_position: int = 0
    """The row of the position table that a record begins at. RoBERTa's is the one after its padding id."""

    def generator(self, share: float) -> Self:
        """ELECTRA's: as deep, with that share of the attention heads and so of each width."""
        heads = max(1, round(self.num_attention_heads * share))
        return replace(
            self,
            num_attention_heads=heads,
            hidden_size=self.hidden_size * heads // self.num_attention_heads,
            intermediate_size=max(1, self.intermediate_size * heads // self.num_attention_heads),
            is_generator=True,
        )

    @property
    def prefix(self) -> str:
        """Of its weights' names, but for the embeddings, which a generator shares with its discriminator."""
        return f"{GENERATOR}/" if self.is_generator else ""

    @property
    def body(self) -> str:
        """What the names of the encoder's own weights begin with."""
        return "roberta" if self.model_type in ROBERTAS else self.model_type

    @property
    def longest_input(self) -> int:
        return self.max_position_embeddings - self.first_position

    @property
    def embeddings(self) -> str:
        return f"{self.body}.embeddings"

    @property
    def words(self) -> str:
        return f"{self.embeddings}.word_embeddings.weight"

    @property
    def positions(self) -> str:
        return f"{self.embeddings}.position_embeddings.weight"

    @property
    def segments(self) -> str:
        return f"{self.embeddings}.token_type_embeddings.weight"

    @property
    def projection(self) -> str | None:
        """From the embeddings' width to the layers'."""
        if self.model_type == "albert":
            return "albert.encoder.embedding_hidden_mapping_in"
        return f"{self.prefix}electra.embeddings_project" if self.embedding_size != self.hidden_size else None

    @property
    def layers(self) -> list[Layer]:
        if self.model_type == "albert":
            shared = "albert.encoder.albert_layer_groups.0.albert_layers.0"
            return [Layer(*(f"{shared}.{part}" for part in ALBERT_LAYER))] * self.num_hidden_layers
        return [
            Layer(*(f"{self.prefix}{self.body}.encoder.layer.{index}.{part}" for part in BERT_LAYER))
            for index in range(self.num_hidden_layers)
        ]

    @property
    def word_head(self) -> WordHead | None:
        if self.model_type == "electra" and not self.is_generator:
            return None
        return WordHead(*(self.prefix + part for part in WORD_HEADS[self.body]))

    @property
    def decision_head(self) -> tuple[str, str] | None:
        return None if self.is_generator else DECISION_HEADS.get(self.model_type)

    def body_sizes(self) -> dict[str, tuple[int, ...]]:
        narrow, hidden, wide = self.embedding_size, self.hidden_size, self.intermediate_size
        sizes = _norm(f"{self.embeddings}.LayerNorm", narrow) | {
            self.words: (self.vocab_size, narrow),
            self.positions: (self.max_position_embeddings, narrow),
            self.segments: (self.type_vocab_size, narrow),
        }
        if self.projection:
            sizes |= _dense(self.projection, narrow, hidden)
        for layer in self.layers:
            for name in (layer.query, layer.key, layer.value, layer.attention_output):
                sizes |= _dense(name, hidden, hidden)
            sizes |= _dense(layer.widen, hidden, wide) | _dense(layer.narrow, wide, hidden)
            sizes |= _norm(layer.attention_norm, hidden) | _norm(layer.output_norm, hidden)
        return sizes

    def head_sizes(self) -> dict[str, tuple[int, ...]]:
        sizes: dict[str, tuple[int, ...]] = {}
        if head := self.word_head:
            sizes |= _dense(head.dense, self.hidden_size, self.embedding_size)
            sizes |= _norm(head.norm, self.embedding_size) | {head.bias: (self.vocab_size,)}
        if self.decision_head:
            first, second = self.decision_head
            sizes |= _dense(first, self.hidden_size, self.hidden_size)
            sizes |= _dense(second, self.hidden_size, 1 if self.model_type == "electra" else 2)
        return sizes

    def sizes(self) -> dict[str, tuple[int, ...]]:
        return self.body_sizes() | self.head_sizes()


def _dense(name: str, inputs: int, outputs: int) -> dict[str, tuple[int, ...]]:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


def _norm(name: str, width: int) -> dict[str, tuple[int, ...]]:
    return {f"{name}.weight": (width,), f"{name}.bias": (width,)}
