rule fetch_url:
    """A file or an archive, shared by the corpora that name it."""
    input:
        unpack(mill.inputs("downloads/{name}")),
    output:
        files=directory(mill.result("downloads/{name}")),
        receipt=mill.receipt("downloads/{name}"),
    log:
        mill.log("downloads/{name}"),
    conda:
        mill.conda("downloads/{name}")
    threads: mill.threads("downloads/{name}")
    resources:
        **mill.resources("downloads/{name}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule read_corpus:
    """Raw files to checked records, with a ledger."""
    input:
        unpack(mill.inputs("corpora/{corpus}")),
    output:
        records=mill.result("corpora/{corpus}/records.zst"),
        ledger=mill.result("corpora/{corpus}/ledger.json"),
        dropped=mill.result("corpora/{corpus}/dropped.jsonl"),
        receipt=mill.receipt("corpora/{corpus}"),
    log:
        mill.log("corpora/{corpus}"),
    conda:
        mill.conda("corpora/{corpus}")
    threads: mill.threads("corpora/{corpus}")
    resources:
        **mill.resources("corpora/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
