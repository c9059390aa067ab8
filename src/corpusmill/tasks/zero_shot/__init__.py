"""LAMBADA and WIKITEXT103: scoring a causal language model as it is."""
