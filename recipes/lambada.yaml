# GPT-2 on LAMBADA (Paperno et al. 2016; CC BY 4.0), scored as lm-eval scores it.
# Put OpenAI's lambada_test.jsonl in data/lambada.
corpora:
  lambada: {format: lambada, path: data/lambada/lambada_test.jsonl}

tasks:
  last-word:
    task: LAMBADA
    model: openai-community/gpt2
    test: [lambada]
    strict_lambada: true
    lambada_split: lm-eval
    preset: laptop
