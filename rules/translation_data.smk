rule clean_monolingual:
    """One side's monolingual corpora to cleaned, deduplicated lines."""
    input:
        unpack(mill.inputs("translation/{name}/mono/{side}")),
    output:
        text=mill.result("translation/{name}/data/mono_{side}.txt.zst"),
        ledger=mill.result("translation/{name}/data/mono_{side}.ledger.json"),
        dropped=mill.result("translation/{name}/data/mono_{side}.dropped.jsonl"),
        receipt=mill.receipt("translation/{name}/mono/{side}"),
    log:
        mill.log("translation/{name}/mono/{side}"),
    wildcard_constraints:
        side="src|trg",
    conda:
        mill.conda("translation/{name}/mono/{side}")
    threads: mill.threads("translation/{name}/mono/{side}")
    resources:
        **mill.resources("translation/{name}/mono/{side}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
