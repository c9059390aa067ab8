rule check_utterances:
    """The training corpora to a manifest that CTC can learn, and its labels."""
    input:
        unpack(mill.inputs("speech/{name}/data")),
    output:
        train=mill.result("speech/{name}/data/train.jsonl"),
        labels=mill.result("speech/{name}/data/labels.json"),
        ledger=mill.result("speech/{name}/data/ledger.json"),
        dropped=mill.result("speech/{name}/data/dropped.jsonl"),
        receipt=mill.receipt("speech/{name}/data"),
    log:
        mill.log("speech/{name}/data"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule compute_training_features:
    """The training audio to log-mels."""
    input:
        unpack(mill.inputs("speech/{name}/features")),
    output:
        features=directory(mill.result("speech/{name}/data/features")),
        receipt=mill.receipt("speech/{name}/features"),
    log:
        mill.log("speech/{name}/features"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule compute_evaluation_features:
    """A dev or test corpus to log-mels."""
    input:
        unpack(mill.inputs("speech/{name}/eval/{corpus}")),
    output:
        features=directory(mill.result("speech/{name}/data/eval/{corpus}")),
        receipt=mill.receipt("speech/{name}/eval/{corpus}"),
    log:
        mill.log("speech/{name}/eval/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule train_jasper:
    """Jasper with CTC in MindSpore, leg by leg."""
    input:
        unpack(mill.inputs("speech/{name}/train")),
    output:
        best=directory(mill.result("speech/{name}/best")),
        receipt=mill.receipt("speech/{name}/train"),
    log:
        mill.log("speech/{name}/train"),
    threads: mill.threads("speech/{name}/train")
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule transcribe:
    """The best model transcribes a dev or test corpus."""
    input:
        unpack(mill.inputs("speech/{name}/predict/{corpus}")),
    output:
        predictions=mill.result("speech/{name}/predictions/{corpus}.jsonl"),
        receipt=mill.receipt("speech/{name}/predict/{corpus}"),
    log:
        mill.log("speech/{name}/predict/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule score_transcripts:
    """WER and CER."""
    input:
        unpack(mill.inputs("speech/{name}/score")),
    output:
        scores=mill.result("speech/{name}/scores.tsv"),
        receipt=mill.receipt("speech/{name}/score"),
    log:
        mill.log("speech/{name}/score"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
