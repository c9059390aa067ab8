"""Run in the torch environment: each tiny model through our code, and through transformers alone."""

import json
import runpy
import sys
from pathlib import Path

import torch
import transformers as hf

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.loading import load_tokenizer
from corpusmill.core.pretrained.runtime import Runtime
from corpusmill.translation.public.codec import Codec
from corpusmill.translation.public.converted import CTranslate2, convert
from corpusmill.translation.public.network import Transformers, load_network
from corpusmill.translation.public.translator import Translator
from corpusmill.translation.public.wording import work_out
from corpusmill.translation.roles import Wish

torch.set_num_threads(1)
runpy.run_path(str(Path(__file__).with_name("make_public_models.py")))
folder = Path(sys.argv[1])
PAIRS = [("A man is reading.", "Ein Mann liest."), ("Two dogs run.", "Zwei Hunde laufen im Park.")]
SOURCES = [source for source, _ in PAIRS]
# By each model's own documentation: its prompt, its languages, and the token that it must write first.
BY_HAND = {
    "opus": (">>deu<< ", {}, None),
    "m2m": ("", {"src_lang": "en", "tgt_lang": "de"}, "__de__"),
    "nllb": ("", {"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}, "deu_Latn"),
    "t5": ("in German: ", {}, None),
    "long-t5": ("", {}, None),
}


def plain(tokenizer, tokens):
    languages = getattr(tokenizer, "id_to_lang_token", ())
    return tokenizer.decode(
        [each for each in map(int, tokens) if each not in languages], skip_special_tokens=True
    )


def oracle(name):
    prompt, languages, first = BY_HAND[name]
    tokenizer = hf.AutoTokenizer.from_pretrained(folder / name, **languages)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(folder / name)
    forced = {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(first)} if first else {}
    found = {"greedy": [], "beam": [], "scores": []}
    for source, target in PAIRS:
        inputs = tokenizer(prompt + source, text_target=target, return_tensors="pt")
        logits = model(**inputs).logits[0].detach()
        if name == "opus":
            logits[:, tokenizer.pad_token_id] = -torch.inf
        labels = inputs.pop("labels")[0]
        found["scores"].append(logits.log_softmax(-1)[range(len(labels)), labels][bool(first) :].tolist())
        for key, beam in (("greedy", 1), ("beam", 2)):
            written = model.generate(**inputs, num_beams=beam, max_new_tokens=24, **forced)
            found[key].append(plain(tokenizer, written[0]))
    return found


def translator_of(codec, engine, said):
    translator = Translator(codec, engine, Runtime(torch.device("cpu"), 0, 1, said.append), batch_size=8)
    translator._most = lambda source: 24  # Random weights seldom end a sentence.
    return translator


def outputs(codec, engine):
    translator = translator_of(codec, engine, [])
    return {
        "greedy": [best for (best,) in translator.translate(SOURCES, 1)],
        "beam": [best for best, _ in translator.translate(SOURCES, 2, n_best=True)],
        "scores": list(translator.log_probabilities(PAIRS)),
    }


def long_input(codec, engine):
    said = []
    translator, text = (
        translator_of(codec, engine, said),
        " ".join(["The sheep paints the bag."] * 16) + " " + "a" * 400,
    )
    parts = codec.parts(text, codec.sources([text])[0])
    ((whole,),) = translator.translate([text], 1)
    list(translator.log_probabilities([(text, "Ja.")]))
    with torch.inference_mode():
        apart = [codec.text(best) for part in parts for (best,) in engine.search([part], 24, 1, 1)]
    read = [plain(codec.tokenizer, part) for part in parts]
    return {
        "text": text,
        "parts": read,
        "lengths": list(map(len, parts)),
        "joined": [whole, " ".join(apart)],
        "counts": translator.tell(),
        "said": said,
    }


def worded(name, languages, **wish):
    try:
        wording = work_out(Wish(**wish), languages.split(), folder / name, tokenizers[name], networks[name])
    except UserError as error:
        return str(error)
    return " ".join(filter(None, (wording.src_code, wording.trg_code, wording.prompt)))


networks = {name: load_network(folder / name) for name in BY_HAND}
tokenizers = {name: load_tokenizer(folder / name) for name in BY_HAND}
seen = {}
for name, network in networks.items():
    codec = Codec(tokenizers[name], work_out(Wish(), ["en", "de"], folder / name, tokenizers[name], network))
    seen[name] = {"oracle": oracle(name), "transformers": outputs(codec, Transformers(network, codec))}
    seen[name]["refusal"] = convert(network, codec, converted := folder / f"converted-{name}")
    if not seen[name]["refusal"]:
        seen[name]["ctranslate2"] = outputs(codec, CTranslate2(converted, codec))
    if name == "m2m":
        seen["long"] = long_input(codec, Transformers(network, codec))
    if name == "opus":  # As other people's fine-tuning leaves it.
        network.get_decoder().embed_tokens.weight.data[codec.wording.start] = torch.linspace(-1, 1, 32)
        seen["drifted"] = convert(network, codec, converted)
seen["worded"] = [worded(name, languages, **wish) for name, languages, wish in json.loads(sys.argv[2])]
print(json.dumps(seen))
