"""Which tokens a language model reads, and which of them it is scored on."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from corpusmill.core.errors import UserError

Tokens = list[int]


class Span(NamedTuple):
    """The model reads `tokens[start:end - 1]`, and is scored on the last `scored` of `tokens[start:end]`."""

    tokens: Tokens
    start: int
    end: int
    scored: int


def windows(tokens: Tokens, length: int, stride: int) -> Iterator[Span]:
    """Each token but the first is scored once."""
    done, start = 1, 0
    while done < len(tokens):
        end = min(start + length + 1, len(tokens))
        yield Span(tokens, start, end, end - done)
        done, start = end, start + stride


def last_words(
    texts: Sequence[str], target: str, length: int, tokenize: Callable[[Sequence[str]], list[Tokens]]
) -> list[Span]:
    """A passage that is too long loses its beginning."""
    if target == "token":
        cuts = [(tokens, 1) for tokens in tokenize(texts)]
    elif target == "word":
        contexts, words = zip(*(text.rsplit(maxsplit=1) for text in texts), strict=True)
        pairs = zip(
            tokenize([each.strip() for each in contexts]), tokenize([f" {w}" for w in words]), strict=True
        )
        cuts = [(context + word, len(word)) for context, word in pairs]
    else:  # lm-eval tokenises the whole passage, and the context again to see where it ends.
        pairs = zip(
            tokenize([text.rpartition(" ")[0].rstrip() for text in texts]), tokenize(texts), strict=True
        )
        cuts = [(context + whole[len(context) :], len(whole) - len(context)) for context, whole in pairs]
    spans = [Span(tokens, max(0, len(tokens) - length - 1), len(tokens), scored) for tokens, scored in cuts]
    for text, span in zip(texts, spans, strict=True):
        if not 0 < span.scored < span.end - span.start:
            raise UserError(
                f"The passage that ends {text[-60:]!r} leaves no token to read or none to predict. "
                "Mend or remove it, or raise `seq_length`."
            )
    return spans
