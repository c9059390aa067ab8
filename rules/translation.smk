rule clean_pairs:
    """The training corpora to one cleaned, deduplicated TSV."""
    input:
        unpack(mill.inputs("translation/{name}/data")),
    output:
        train=mill.result("translation/{name}/data/train.tsv.zst"),
        ledger=mill.result("translation/{name}/data/ledger.json"),
        dropped=mill.result("translation/{name}/data/dropped.jsonl"),
        receipt=mill.receipt("translation/{name}/data"),
    log:
        mill.log("translation/{name}/data"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule write_evaluation_pairs:
    """A dev or test corpus to TSV."""
    input:
        unpack(mill.inputs("translation/{name}/eval/{corpus}")),
    output:
        pairs=mill.result("translation/{name}/data/eval/{corpus}.tsv"),
        receipt=mill.receipt("translation/{name}/eval/{corpus}"),
    log:
        mill.log("translation/{name}/eval/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule train_sentencepiece:
    """The training pairs to a shared vocabulary."""
    input:
        unpack(mill.inputs("translation/{name}/vocab")),
    output:
        vocab=mill.result("translation/{name}/data/vocab.spm"),
        receipt=mill.receipt("translation/{name}/vocab"),
    log:
        mill.log("translation/{name}/vocab"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule train_marian:
    """OpusTrainer feeds Marian, leg by leg."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/train")),
    output:
        best=directory(mill.result("translation/{name}/{model}/best")),
        receipt=mill.receipt("translation/{name}/{model}/train"),
    log:
        mill.log("translation/{name}/{model}/train"),
    threads: mill.threads("translation/{name}/{model}/train")
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule translate:
    """The best model translates a dev or test corpus."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/predict/{corpus}")),
    output:
        predictions=mill.result("translation/{name}/{model}/predictions/{corpus}.jsonl"),
        receipt=mill.receipt("translation/{name}/{model}/predict/{corpus}"),
    log:
        mill.log("translation/{name}/{model}/predict/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule score_translations:
    """chrF and BLEU."""
    input:
        unpack(mill.inputs("translation/{name}/score")),
    output:
        scores=mill.result("translation/{name}/scores.tsv"),
        receipt=mill.receipt("translation/{name}/score"),
    log:
        mill.log("translation/{name}/score"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
