"""The requests that the probe of the tiny public models answers, each with what it must make of it."""

WORDINGS = [
    ("nllb", "en de", {}, "^eng_Latn deu_Latn$"),
    ("nllb", "eng_Latn zh-TW", {}, "^eng_Latn zho_Hant$"),
    ("nllb", "pt-BR ar", {}, "^por_Latn arb_Arab$"),
    ("nllb", "en zh", {}, "zh could be .*zho_Hans or zho_Hant. Give one as `trg_code`"),
    ("nllb", "en zh", {"trg_code": "zho_Hans"}, "^eng_Latn zho_Hans$"),
    ("nllb", "sr-Latn en", {}, "no code for the language 'sr-Latn'. Give its own as `src_code`"),
    ("nllb", "source de", {}, "no code for the language 'source'"),
    ("nllb", "en de", {"trg_code": "deu_latin"}, "Did you mean 'deu_Latn'"),
    ("m2m", "eng zh-CN", {}, "^en zh$"),
    ("opus", "en nl", {}, "^>>nld<< $"),
    ("opus", "en de", {"trg_code": ">>nld<<"}, "^>>nld<< $"),
    ("opus", "de en", {}, "translates en to de, and this needs de to en"),
    ("t5", "de en", {}, "has prompts for en to de, and none for de to en. Give a `prompt`"),
    ("t5", "de en", {"prompt": "in English: "}, "^in English: $"),
    ("t5", "en de", {"src_code": "en"}, "`src_code`: the model takes no such code"),
]
