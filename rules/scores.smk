rule gather_scores:
    """Every model's scores in one table."""
    input:
        unpack(mill.inputs("scores")),
    output:
        scores=mill.result("scores.tsv"),
        receipt=mill.receipt("scores"),
    log:
        mill.log("scores"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
