rule train_jasper:
    """Jasper with CTC in MindSpore, leg by leg."""
    input:
        unpack(mill.inputs("speech/{name}/train")),
    output:
        best=directory(mill.result("speech/{name}/best")),
        receipt=mill.receipt("speech/{name}/train"),
    log:
        mill.log("speech/{name}/train"),
    conda:
        mill.conda("speech/{name}/train")
    threads: mill.threads("speech/{name}/train")
    resources:
        **mill.resources("speech/{name}/train"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
