"""From text to a model's tokens and back. A source that is too long for it is split, and never cut."""

import re
from collections.abc import Sequence
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.translation.data.tags import split_tag
from corpusmill.translation.public.wording import Wording

Tokens = list[int]
# In order of preference: after a sentence, after a clause, after a word.
BREAKS = tuple(map(re.compile, (r"[.!?]\s+|[\u3002\uff01\uff1f]", r"[,;:]\s+|[\uff0c\uff1b\u3001]", r"\s+")))


class Codec:
    def __init__(self, tokenizer: Any, wording: Wording, hidden_tags: Sequence[str] = ()) -> None:
        self.tokenizer, self.wording, self._hidden = tokenizer, wording, hidden_tags
        self.end: int = tokenizer.eos_token_id
        # M2M's tokenizer may keep these out of its vocabulary, and then takes them for text.
        self.languages: dict[str, int] = dict(getattr(tokenizer, "lang_token_to_id", {}))
        if wording.src_code:
            tokenizer.src_lang, tokenizer.tgt_lang = wording.src_code, wording.trg_code

    def sources(self, texts: Sequence[str]) -> list[Tokens]:
        asked = [f"{self.wording.prompt}{split_tag(text, self._hidden)[1]}" for text in texts]
        return list(self.tokenizer(asked, verbose=False)["input_ids"])

    def targets(self, texts: Sequence[str]) -> list[Tokens]:
        """As the decoder writes them: any forced token, the text, and the end."""
        plain = self.tokenizer(text_target=list(texts), add_special_tokens=False, verbose=False)["input_ids"]
        return [[*self.wording.forced, *tokens, self.end] for tokens in plain]

    def text(self, written: Tokens) -> str:
        marks = {*self.wording.forced, *self.languages.values()}
        words = [token for token in written if token not in marks]
        return str(self.tokenizer.decode(words, skip_special_tokens=True))

    def parts(self, text: str, tokens: Tokens) -> list[Tokens]:
        """A source with its tokens, halved until each part fits."""
        if len(tokens) <= self.wording.limit:
            return [tokens]
        if len(text) < 2:
            raise UserError(f"The `prompt` fills all the model's {self.wording.limit} positions. Shorten it.")
        breaks = ([found.end() for found in each.finditer(text[:-1])] for each in BREAKS)
        middle = min(next(filter(None, breaks), [len(text) // 2]), key=lambda at: abs(2 * at - len(text)))
        halves = [text[:middle].strip(), text[middle:].strip()]
        return [
            part
            for half, own in zip(halves, self.sources(halves), strict=True)
            for part in self.parts(half, own)
        ]

    def cut(self, tokens: Tokens, most: int) -> Tokens:
        """For learning and scoring, where a pair cannot be split. The last token marks the end, and stays."""
        return tokens if len(tokens) <= most else [*tokens[: most - 1], tokens[-1]]
