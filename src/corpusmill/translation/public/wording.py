"""How a model is asked for one pair of languages: worked out once, before any trainer starts."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json
from corpusmill.translation.public.language_codes import choose_code, is_same_language
from corpusmill.translation.roles import Wish

WORDING = "wording.json"
NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")
T5_TASK = re.compile(r"translation_(\w+)_to_(\w+)")
# For a model with relative positions whose tokenizer names no length. One that names none gives 1e30.
USUAL_LIMIT, NO_LIMIT = 512, 1_000_000


class Wording(Wish):
    languages: list[str]
    start: int
    """The token that the decoder is given first."""
    forced: list[int]
    """The token that it must then write, if any. A multilingual model's is the target language."""
    limit: int
    """The most tokens that the model reads or writes at once."""


def work_out(wish: Wish, languages: Sequence[str], folder: Path, tokenizer: Any, network: Any) -> Wording:
    wish = Wish(**(_learnt(folder, languages) | wish.part(Wish)))
    config, generation = network.config, network.generation_config
    start, first = generation.decoder_start_token_id, generation.forced_bos_token_id
    start = getattr(config, "decoder_start_token_id", None) if start is None else start
    prompt, src_code, trg_code = wish.prompt, None, None
    if codes := _language_tokens(tokenizer):
        src_code = choose_code(languages[0], wish.src_code, codes, "src_code")
        trg_code = choose_code(languages[1], wish.trg_code, codes, "trg_code")
        # The first mBART starts from the language. All later models are made to write it.
        is_start = type(tokenizer).__name__ == "MBartTokenizer"
        start, first = (codes[trg_code], None) if is_start else (start, codes[trg_code])
    else:
        _refuse_other_direction(tokenizer, languages)
        prompt = _prompt(wish, languages, tokenizer, config)
    named = tokenizer.model_max_length if tokenizer.model_max_length < NO_LIMIT else USUAL_LIMIT
    return Wording(
        prompt=prompt or "",
        src_code=src_code,
        trg_code=trg_code,
        languages=list(languages),
        start=tokenizer.pad_token_id if start is None else start,
        forced=[] if first is None else [first],
        limit=getattr(config, "max_position_embeddings", None) or named,
    )


def _learnt(folder: Path, languages: Sequence[str]) -> dict[str, Any]:
    """A model that was fine-tuned here carries its wording along."""
    if not (folder / WORDING).exists():
        return {}
    try:
        theirs = Wording.model_validate(read_json(folder / WORDING))
    except ValueError as error:
        raise UserError(
            f"{folder / WORDING} is damaged. Copy the model again, or remove that file."
        ) from error
    return theirs.part(Wish) if theirs.languages == list(languages) else {}


def _language_tokens(tokenizer: Any) -> dict[str, int]:
    """Of the models that are told both languages: M2M and mBART, and NLLB, which keeps no list of them."""
    if listed := getattr(tokenizer, "lang_code_to_id", None):
        return dict(listed)
    added = tokenizer.get_added_vocab() if hasattr(tokenizer, "src_lang") else {}
    return {token: number for token, number in added.items() if NLLB_CODE.fullmatch(token)}


def _refuse_other_direction(tokenizer: Any, languages: Sequence[str]) -> None:
    theirs = [getattr(tokenizer, side, None) or "" for side in ("source_lang", "target_lang")]
    if all(map(is_same_language, theirs, languages[::-1])) and not is_same_language(*languages):
        raise UserError(
            f"The model translates {' to '.join(theirs)}, and this needs {' to '.join(languages)}. Name a "
            "model for the other direction."
        )


def _prompt(wish: Wish, languages: Sequence[str], tokenizer: Any, config: Any) -> str | None:
    """OPUS-MT's models for several languages read the target's code first, and T5 lists its own prompts."""
    targets = [code.strip("<>") for code in getattr(tokenizer, "supported_language_codes", ())]
    for key in ("src_code", *(() if targets else ("trg_code",))):
        if getattr(wish, key):
            raise UserError(f"`{key}`: the model takes no such code. Remove it, or give a `prompt`.")
    if targets and (wish.trg_code or wish.prompt is None):
        return f">>{choose_code(languages[1], wish.trg_code, targets, 'trg_code')}<< {wish.prompt or ''}"
    tasks = getattr(config, "task_specific_params", None) or {}
    prompts = {
        named.groups(): str(task["prefix"])
        for name, task in tasks.items()
        if (named := T5_TASK.fullmatch(name)) and "prefix" in task
    }
    if wish.prompt is not None or not prompts:
        return wish.prompt
    for pair, prompt in prompts.items():
        if all(map(is_same_language, pair, languages)):
            return prompt
    known = ", ".join(" to ".join(pair) for pair in prompts)
    raise UserError(
        f"The model has prompts for {known}, and none for {' to '.join(languages)}. Give a `prompt` in the "
        f'manner of "{next(iter(prompts.values()))}", or name another model.'
    )
