rule check_checkpoint:
    """Whether the model to start from is whole, and suits its entry."""
    input:
        unpack(mill.inputs("pretraining/{name}/check")),
    output:
        check=mill.result("pretraining/{name}/data/model.json"),
        receipt=mill.receipt("pretraining/{name}/check"),
    log:
        mill.log("pretraining/{name}/check"),
    conda:
        mill.conda("pretraining/{name}/check")
    threads: mill.threads("pretraining/{name}/check")
    resources:
        **mill.resources("pretraining/{name}/check"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule train_encoder:
    """BERT, ALBERT or ELECTRA in TensorFlow, leg by leg."""
    input:
        unpack(mill.inputs("pretraining/{name}/train")),
    output:
        best=directory(mill.result("pretraining/{name}/best")),
        receipt=mill.receipt("pretraining/{name}/train"),
    log:
        mill.log("pretraining/{name}/train"),
    conda:
        mill.conda("pretraining/{name}/train")
    threads: mill.threads("pretraining/{name}/train")
    resources:
        **mill.resources("pretraining/{name}/train"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule predict_masked_words:
    """The best model fills in a dev or test corpus."""
    input:
        unpack(mill.inputs("pretraining/{name}/predict/{corpus}")),
    output:
        predictions=mill.result("pretraining/{name}/predictions/{corpus}.jsonl"),
        receipt=mill.receipt("pretraining/{name}/predict/{corpus}"),
    log:
        mill.log("pretraining/{name}/predict/{corpus}"),
    conda:
        mill.conda("pretraining/{name}/predict/{corpus}")
    threads: mill.threads("pretraining/{name}/predict/{corpus}")
    resources:
        **mill.resources("pretraining/{name}/predict/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule score_masked_words:
    """Loss, perplexity and accuracy."""
    input:
        unpack(mill.inputs("pretraining/{name}/score")),
    output:
        scores=mill.result("pretraining/{name}/scores.tsv"),
        receipt=mill.receipt("pretraining/{name}/score"),
    log:
        mill.log("pretraining/{name}/score"),
    conda:
        mill.conda("pretraining/{name}/score")
    threads: mill.threads("pretraining/{name}/score")
    resources:
        **mill.resources("pretraining/{name}/score"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
