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
