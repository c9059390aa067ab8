rule select_documents:
    """The training corpora, less duplicates and leaks."""
    input:
        unpack(mill.inputs("pretraining/{name}/data")),
    output:
        documents=mill.result("pretraining/{name}/data/documents.jsonl.zst"),
        ledger=mill.result("pretraining/{name}/data/ledger.json"),
        dropped=mill.result("pretraining/{name}/data/dropped.jsonl"),
        receipt=mill.receipt("pretraining/{name}/data"),
    log:
        mill.log("pretraining/{name}/data"),
    conda:
        mill.conda("pretraining/{name}/data")
    threads: mill.threads("pretraining/{name}/data")
    resources:
        **mill.resources("pretraining/{name}/data"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule build_wordpiece_vocabulary:
    """A given or trained vocabulary."""
    input:
        unpack(mill.inputs("pretraining/{name}/vocab")),
    output:
        vocab=mill.result("pretraining/{name}/data/vocab.txt"),
        receipt=mill.receipt("pretraining/{name}/vocab"),
    log:
        mill.log("pretraining/{name}/vocab"),
    conda:
        mill.conda("pretraining/{name}/vocab")
    threads: mill.threads("pretraining/{name}/vocab")
    resources:
        **mill.resources("pretraining/{name}/vocab"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


# What these write depends on the count of shards, and so each step has a rule of its own.
for step in mill.steps("pretraining/deal.py", "pretraining/cut.py", "pretraining/unigrams.py"):

    rule:
        """Deal the documents into parts, cut a part into rows for each shard, or add up the parts' pieces."""
        name:
            mill.rule_name(step)
        input:
            unpack(mill.inputs(step)),
        output:
            mill.outputs(step),
            receipt=mill.receipt(step),
        log:
            mill.log(step),
        conda:
            mill.conda(step)
        threads: mill.threads(step)
        resources:
            **mill.resources(step),
        params:
            launch=mill.launch,
        shell:
            "{params.launch} {input.plan:q} --threads {threads}"


rule write_training_shard:
    """One shard's rows, shuffled, masked and encoded."""
    input:
        unpack(mill.inputs("pretraining/{name}/shard/{shard}")),
    output:
        records=mill.result("pretraining/{name}/data/train/{shard}.tfrecord"),
        receipt=mill.receipt("pretraining/{name}/shard/{shard}"),
    log:
        mill.log("pretraining/{name}/shard/{shard}"),
    conda:
        mill.conda("pretraining/{name}/shard/{shard}")
    threads: mill.threads("pretraining/{name}/shard/{shard}")
    resources:
        **mill.resources("pretraining/{name}/shard/{shard}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule write_evaluation_records:
    """A dev or test corpus to records."""
    input:
        unpack(mill.inputs("pretraining/{name}/eval/{corpus}")),
    output:
        records=mill.result("pretraining/{name}/data/eval/{corpus}.tfrecord"),
        receipt=mill.receipt("pretraining/{name}/eval/{corpus}"),
    log:
        mill.log("pretraining/{name}/eval/{corpus}"),
    conda:
        mill.conda("pretraining/{name}/eval/{corpus}")
    threads: mill.threads("pretraining/{name}/eval/{corpus}")
    resources:
        **mill.resources("pretraining/{name}/eval/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
