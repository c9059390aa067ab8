rule check_language_model:
    """An ARPA file, checked against the labels and rewritten for the beam search."""
    input:
        unpack(mill.inputs("speech/{name}/language-model")),
    output:
        language_model=directory(mill.result("speech/{name}/data/language_model")),
        receipt=mill.receipt("speech/{name}/language-model"),
    log:
        mill.log("speech/{name}/language-model"),
    conda:
        mill.conda("speech/{name}/language-model")
    threads: mill.threads("speech/{name}/language-model")
    resources:
        **mill.resources("speech/{name}/language-model"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule export_jasper:
    """The best model to ONNX and MindIR."""
    input:
        unpack(mill.inputs("speech/{name}/export")),
    output:
        export=directory(mill.result("speech/{name}/export")),
        receipt=mill.receipt("speech/{name}/export"),
    log:
        mill.log("speech/{name}/export"),
    conda:
        mill.conda("speech/{name}/export")
    threads: mill.threads("speech/{name}/export")
    resources:
        **mill.resources("speech/{name}/export"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule compute_log_probs:
    """The exported network on a dev or test corpus."""
    input:
        unpack(mill.inputs("speech/{name}/listen/{corpus}")),
    output:
        log_probs=mill.result("speech/{name}/log_probs/{corpus}.npz"),
        receipt=mill.receipt("speech/{name}/listen/{corpus}"),
    log:
        mill.log("speech/{name}/listen/{corpus}"),
    conda:
        mill.conda("speech/{name}/listen/{corpus}")
    threads: mill.threads("speech/{name}/listen/{corpus}")
    resources:
        **mill.resources("speech/{name}/listen/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule tune_beam_search:
    """The language model's weights, chosen on dev."""
    input:
        unpack(mill.inputs("speech/{name}/tune")),
    output:
        search=mill.result("speech/{name}/search.json"),
        receipt=mill.receipt("speech/{name}/tune"),
    log:
        mill.log("speech/{name}/tune"),
    conda:
        mill.conda("speech/{name}/tune")
    threads: mill.threads("speech/{name}/tune")
    resources:
        **mill.resources("speech/{name}/tune"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule transcribe:
    """Log-probabilities to transcripts, each aligned with its reference."""
    input:
        unpack(mill.inputs("speech/{name}/predict/{corpus}")),
    output:
        predictions=mill.result("speech/{name}/predictions/{corpus}.jsonl"),
        receipt=mill.receipt("speech/{name}/predict/{corpus}"),
    log:
        mill.log("speech/{name}/predict/{corpus}"),
    conda:
        mill.conda("speech/{name}/predict/{corpus}")
    threads: mill.threads("speech/{name}/predict/{corpus}")
    resources:
        **mill.resources("speech/{name}/predict/{corpus}"),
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
    conda:
        mill.conda("speech/{name}/score")
    threads: mill.threads("speech/{name}/score")
    resources:
        **mill.resources("speech/{name}/score"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
