"""Run in the torch environment: save tiny speech models of the real classes, with random weights."""

import json
import sys
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import torch
import transformers as hf
from safetensors.torch import save_file
from tokenizers.pre_tokenizers import ByteLevel

home = Path(sys.argv[1])
torch.manual_seed(0)
SHAPE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
SHAPE |= {"initializer_range": 0.3, "layerdrop": 0.3, "mask_time_prob": 0.3, "mask_time_length": 5}
WAVES = SHAPE | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}


def codes(letters):
    return {token: code for code, token in enumerate(["<pad>", "<s>", "</s>", "<unk>", "|", *letters])}


def save(name, model, extractor, vocabulary=None, **options):
    model.save_pretrained(folder := home / name)
    if vocabulary is None:
        extractor.save_pretrained(folder)
        return
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    tokenizer = hf.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"), **options)
    processor = hf.Wav2Vec2BertProcessor if name == "w2v-bert" else hf.Wav2Vec2Processor
    processor(extractor, tokenizer).save_pretrained(folder)


plain, masked = hf.Wav2Vec2FeatureExtractor(), hf.Wav2Vec2FeatureExtractor(return_attention_mask=True)
upper, lower, german = codes(ascii_uppercase), codes(ascii_lowercase), codes(ascii_lowercase[::-1] + "äß")
save("wav2vec2", hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(vocab_size=31, **WAVES)), plain, upper)
save("wavlm", hf.WavLMForCTC(hf.WavLMConfig(vocab_size=31, **WAVES)), masked, lower)
save(
    "conformer", hf.Wav2Vec2ConformerForCTC(hf.Wav2Vec2ConformerConfig(vocab_size=31, **WAVES)), masked, lower
)
save("hubert", hf.HubertModel(hf.HubertConfig(**WAVES)), hf.Wav2Vec2FeatureExtractor(sampling_rate=12000))
config = hf.Wav2Vec2BertConfig(vocab_size=31, add_adapter=True, output_hidden_size=16, **SHAPE)
save("w2v-bert", hf.Wav2Vec2BertForCTC(config), hf.SeamlessM4TFeatureExtractor(), lower)

MMS = WAVES | {"adapter_attn_dim": 4, "do_stable_layer_norm": True, "feat_extract_norm": "layer"}
model = hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(vocab_size=31, **MMS))
save("mms", model, masked, {"eng": lower, "deu": german, "fra": lower}, target_lang="eng")
weights = hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(vocab_size=len(german), **MMS)).state_dict()
adapter = {key: value for key, value in weights.items() if "adapter_layer" in key or "lm_head" in key}
save_file(adapter, home / "mms/adapter.deu.safetensors")

# Its window is one second, and its 51 timestamps come after all other tokens.
tokenizer = hf.WhisperTokenizer(vocab={each: code for code, each in enumerate(sorted(ByteLevel.alphabet()))})
names = ["startoftranscript", "en", "de", "translate", "transcribe", "startofprev", "notimestamps"]
tokenizer.add_special_tokens({"additional_special_tokens": [f"<|{name}|>" for name in names]})
tokenizer.add_tokens([f"<|{0.02 * step:.2f}|>" for step in range(51)])
code = {name: tokenizer.convert_tokens_to_ids(f"<|{name}|>") for name in ("endoftext", *names)}
ends = dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), code["endoftext"])
ends["decoder_start_token_id"] = code["startoftranscript"]
sides = {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
}
sides |= {"max_source_positions": 50, "max_target_positions": 16, "dropout": 0.1, "apply_spec_augment": True}
config = hf.WhisperConfig(vocab_size=len(tokenizer), d_model=16, init_std=0.5, **sides, **ends)
model = hf.WhisperForConditionalGeneration(config)
model.generation_config = hf.GenerationConfig(
    is_multilingual=True,
    lang_to_id={f"<|{name}|>": code[name] for name in ("en", "de")},
    task_to_id={name: code[name] for name in ("transcribe", "translate")},
    no_timestamps_token_id=code["notimestamps"],
    begin_suppress_tokens=tokenizer(" ", add_special_tokens=False).input_ids,
    max_length=16,
    **ends,
)
for part in (model, tokenizer, hf.WhisperFeatureExtractor(chunk_length=1)):
    part.save_pretrained(home / "whisper")
print("{}")
