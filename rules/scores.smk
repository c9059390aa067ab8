rule gather_scores:
    """Every model's scores in one table."""
    input:
        unpack(mill.inputs("scores")),
    output:
        scores=report(mill.result("scores.tsv"), category="Scores", labels={"Shows": "every model"}),
        receipt=mill.receipt("scores"),
    log:
        mill.log("scores"),
    conda:
        mill.conda("scores")
    threads: mill.threads("scores")
    resources:
        **mill.resources("scores"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
