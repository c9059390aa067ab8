"""The text that Marian learns from: cleaned, translated by other models, and aligned."""
