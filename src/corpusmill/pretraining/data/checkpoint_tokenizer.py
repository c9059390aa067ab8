"""The tokenizer of a model to start from, where it is not the WordPiece that the entry describes."""

from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json
from corpusmill.core.model_folders import read_config
from corpusmill.pretraining.data.vocabulary_file import OwnTokenizer
from corpusmill.pretraining.model.shapes import ROBERTAS, require_known_type

# By transformers' name for each special piece, what BERT and RoBERTa call it.
ROLES = {
    "pad_token": ("[PAD]", "<pad>"),
    "unk_token": ("[UNK]", "<unk>"),
    "cls_token": ("[CLS]", "<s>"),
    "sep_token": ("[SEP]", "</s>"),
    "mask_token": ("[MASK]", "<mask>"),
}
OWN_TOKENIZER = "own_tokenizer"
"""The setting of a vocabulary step whose raw files are those of such a model."""
READ_VOCAB_TXT = ("BertTokenizer", "ElectraTokenizer")
SAVE_AGAIN = (
    "Load the model and its tokenizer with transformers, call `save_pretrained` on both, and name that "
    "folder as `model`."
)


def read_object(path: Path) -> dict[str, Any]:
    try:
        return dict(read_json(path))
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a JSON object ({error}). Save or fetch it again.") from None


def read_optional(path: Path) -> dict[str, Any]:
    return read_object(path) if path.is_file() else {}


def has_own_tokenizer(folder: Path, lowercase: bool) -> bool:
    """Whether our WordPiece, with the folder's vocabulary, would give other ids than its tokenizer."""
    if read_config(folder).get("model_type") in ROBERTAS:
        return True
    config = read_optional(folder / "tokenizer_config.json")
    if lowercase and config.get("do_lower_case") is False:
        return True
    if config.get("strip_accents") not in (None, lowercase) or config.get("tokenize_chinese_chars") is False:
        return True
    if not (saved := read_optional(folder / "tokenizer.json")):
        return not (folder / "vocab.txt").is_file()
    model = saved.get("model") or {}
    has_added = any(
        each.get("content") not in model.get("vocab", ()) for each in saved.get("added_tokens", ())
    )
    return model.get("continuing_subword_prefix") != "##" or has_added


def own_tokenizer(folder: Path) -> OwnTokenizer:
    model_type = require_known_type(read_config(folder).get("model_type"), folder)
    config = read_optional(folder / "special_tokens_map.json") | read_optional(
        folder / "tokenizer_config.json"
    )
    try:
        tokenizer = _load(folder, config)
    except UserError:
        raise
    except Exception as error:  # The library raises no narrower class.
        raise UserError(f"The tokenizer of {folder} cannot be read ({error}). {SAVE_AGAIN}") from None
    ids, saved = tokenizer.get_vocab(), tokenizer.to_str()
    by_id = {number: piece for piece, number in ids.items()}
    pieces = [by_id.get(number, f"[unused id {number}]") for number in range(max(by_id, default=-1) + 1)]
    special = [_special(role, config, ids, folder) for role in ROLES]
    probe = tokenizer.encode("a a", add_special_tokens=False).tokens
    word_start = next((mark for mark in ("\u0120", "\u2581") if mark in "".join(probe)), None)
    if model_type == "electra" and (word_start or special != [names[0] for names in ROLES.values()]):
        raise UserError(f"{folder}: an ELECTRA is trained further only if its tokenizer is BERT's WordPiece.")
    return OwnTokenizer(saved, pieces, special, word_start, has_pairs=model_type not in ROBERTAS)


def _load(folder: Path, config: dict[str, Any]) -> Any:
    # Planning imports this module, and does without the library.
    from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer
    from tokenizers.normalizers import BertNormalizer

    is_bert = (config.get("tokenizer_class") or "BertTokenizer").removesuffix("Fast") in READ_VOCAB_TXT
    if (folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    elif (folder / "vocab.json").is_file() and (folder / "merges.txt").is_file():
        tokenizer = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    elif (folder / "vocab.txt").is_file() and is_bert:
        tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"))
    else:
        raise UserError(f"{folder} has no tokenizer.json, which records are written with. {SAVE_AGAIN}")
    if is_bert and isinstance(saved := tokenizer.normalizer, BertNormalizer):
        # transformers lets these keys overrule tokenizer.json.
        tokenizer.normalizer = BertNormalizer(
            handle_chinese_chars=config.get("tokenize_chinese_chars", saved.handle_chinese_chars),
            strip_accents=config.get("strip_accents", saved.strip_accents),
            lowercase=config.get("do_lower_case", saved.lowercase),
        )
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _special(role: str, config: dict[str, Any], ids: dict[str, int], folder: Path) -> str:
    named = config.get(role)
    named = named.get("content") if isinstance(named, dict) else named
    for name in (named, *ROLES[role]):
        if isinstance(name, str) and name in ids:
            return name
    raise UserError(f"The tokenizer of {folder} has no `{role}`. Put the model's own tokenizer there.")
