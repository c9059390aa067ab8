"""A CTC model's letters, grown to spell its training text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from transformers import Wav2Vec2CTCTokenizer

from corpusmill.core.io.files import write_json

SPECIAL = ("pad_token", "unk_token", "bos_token", "eos_token", "word_delimiter_token")
# The padding token is CTC's blank.
FIRST_TOKENS = ("<pad>", "<s>", "</s>", "<unk>", "|")


def grown(
    tokenizer: Any, outputs: int, characters: Iterable[str], scratch: Path
) -> tuple[Any, dict[str, int]]:
    """A tokenizer with the lower-case `characters`, and the code of each. No earlier token changes its code.

    `tokenizer` is None for a model that has none yet, and `outputs` are those of its head.
    """
    codes = tokenizer.get_vocab() if tokenizer else {token: code for code, token in enumerate(FIRST_TOKENS)}
    options = {key: getattr(tokenizer, key) for key in (*SPECIAL, "do_lower_case")} if tokenizer else {}
    letters = "".join(token for token in codes if len(token) == 1)
    is_upper = letters.replace("ß", "").isupper()

    def token_of(character: str) -> str:
        if character == " ":
            return str(options.get("word_delimiter_token", "|"))
        capital = character.upper()
        if character in codes or capital.lower() != character:
            return character
        return capital if is_upper or capital in codes else character

    tokens = {character: token_of(character) for character in sorted(characters)}
    new = [token for token in dict.fromkeys(tokens.values()) if token not in codes]
    codes |= {token: code for code, token in enumerate(new, max(outputs, max(codes.values()) + 1))}
    write_json(file := scratch / "vocab.json", codes)
    return Wav2Vec2CTCTokenizer(str(file), **options), {each: codes[token] for each, token in tokens.items()}
