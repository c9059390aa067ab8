"""The classes of labelled corpora, in Megatron-LM's order."""

MNLI_LABELS = ("contradiction", "entailment", "neutral")
