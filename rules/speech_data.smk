rule check_utterances:
    """The training corpora to a manifest that CTC can learn, and its labels."""
    input:
        unpack(mill.inputs("speech/{name}/data")),
    output:
        train=mill.result("speech/{name}/data/train.jsonl"),
        labels=mill.result("speech/{name}/data/labels.json"),
        summary=mill.result("speech/{name}/data/summary.json"),
        ledger=mill.result("speech/{name}/data/ledger.json"),
        dropped=mill.result("speech/{name}/data/dropped.jsonl"),
        receipt=mill.receipt("speech/{name}/data"),
    log:
        mill.log("speech/{name}/data"),
    conda:
        mill.conda("speech/{name}/data")
    threads: mill.threads("speech/{name}/data")
    resources:
        **mill.resources("speech/{name}/data"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule compute_training_features:
    """A share of the training audio to log-mels, at each speed."""
    input:
        unpack(mill.inputs("speech/{name}/features/{shard}")),
    output:
        features=directory(mill.result("speech/{name}/data/features/{shard}")),
        receipt=mill.receipt("speech/{name}/features/{shard}"),
    log:
        mill.log("speech/{name}/features/{shard}"),
    conda:
        mill.conda("speech/{name}/features/{shard}")
    threads: mill.threads("speech/{name}/features/{shard}")
    resources:
        **mill.resources("speech/{name}/features/{shard}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule compute_evaluation_features:
    """A dev or test corpus to a manifest and log-mels."""
    input:
        unpack(mill.inputs("speech/{name}/eval/{corpus}")),
    output:
        features=directory(mill.result("speech/{name}/data/eval/{corpus}")),
        manifest=mill.result("speech/{name}/data/manifests/{corpus}.jsonl"),
        receipt=mill.receipt("speech/{name}/eval/{corpus}"),
    log:
        mill.log("speech/{name}/eval/{corpus}"),
    conda:
        mill.conda("speech/{name}/eval/{corpus}")
    threads: mill.threads("speech/{name}/eval/{corpus}")
    resources:
        **mill.resources("speech/{name}/eval/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
