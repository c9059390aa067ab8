wildcard_constraints:
    origin="original|backtranslated|distilled",


rule translate_shard:
    """The backward model or the teachers translate a share of a text."""
    input:
        unpack(mill.inputs("translation/{name}/{origin}/decode/{shard}")),
    output:
        decoded=mill.result("translation/{name}/data/{origin}/decoded/{shard}.tsv.zst"),
        receipt=mill.receipt("translation/{name}/{origin}/decode/{shard}"),
    log:
        mill.log("translation/{name}/{origin}/decode/{shard}"),
    conda:
        mill.conda("translation/{name}/{origin}/decode/{shard}")
    threads: mill.threads("translation/{name}/{origin}/decode/{shard}")
    resources:
        **mill.resources("translation/{name}/{origin}/decode/{shard}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule rescore_shard:
    """The backward model scores a share of the teachers' translations."""
    input:
        unpack(mill.inputs("translation/{name}/{origin}/rescore/{shard}")),
    output:
        scores=mill.result("translation/{name}/data/{origin}/scores/{shard}.txt.zst"),
        receipt=mill.receipt("translation/{name}/{origin}/rescore/{shard}"),
    log:
        mill.log("translation/{name}/{origin}/rescore/{shard}"),
    conda:
        mill.conda("translation/{name}/{origin}/rescore/{shard}")
    threads: mill.threads("translation/{name}/{origin}/rescore/{shard}")
    resources:
        **mill.resources("translation/{name}/{origin}/rescore/{shard}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule gather_translated_pairs:
    """The shards in one TSV, less the empty and the worst."""
    input:
        unpack(mill.inputs("translation/{name}/{origin}/gather")),
    output:
        pairs=mill.result("translation/{name}/data/{origin}/pairs.tsv.zst"),
        ledger=mill.result("translation/{name}/data/{origin}/ledger.json"),
        dropped=mill.result("translation/{name}/data/{origin}/dropped.jsonl"),
        receipt=mill.receipt("translation/{name}/{origin}/gather"),
    log:
        mill.log("translation/{name}/{origin}/gather"),
    conda:
        mill.conda("translation/{name}/{origin}/gather")
    threads: mill.threads("translation/{name}/{origin}/gather")
    resources:
        **mill.resources("translation/{name}/{origin}/gather"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule learn_lexicons:
    """A sample of the pairs to word translation tables, one each way."""
    input:
        unpack(mill.inputs("translation/{name}/{origin}/lexicons")),
    output:
        lexicons=mill.result("translation/{name}/data/{origin}/aligned/lexicons.npy"),
        receipt=mill.receipt("translation/{name}/{origin}/lexicons"),
    log:
        mill.log("translation/{name}/{origin}/lexicons"),
    conda:
        mill.conda("translation/{name}/{origin}/lexicons")
    threads: mill.threads("translation/{name}/{origin}/lexicons")
    resources:
        **mill.resources("translation/{name}/{origin}/lexicons"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule align_shard:
    """A share of the pairs to tokens and their links."""
    input:
        unpack(mill.inputs("translation/{name}/{origin}/align/{shard}")),
    output:
        alignments=mill.result("translation/{name}/data/{origin}/aligned/shards/{shard}.tsv.zst"),
        receipt=mill.receipt("translation/{name}/{origin}/align/{shard}"),
    log:
        mill.log("translation/{name}/{origin}/align/{shard}"),
    conda:
        mill.conda("translation/{name}/{origin}/align/{shard}")
    threads: mill.threads("translation/{name}/{origin}/align/{shard}")
    resources:
        **mill.resources("translation/{name}/{origin}/align/{shard}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule gather_aligned_pairs:
    """The shards in one TSV, less the pairs without a sound alignment."""
    input:
        unpack(mill.inputs("translation/{name}/{origin}/aligned")),
    output:
        aligned=mill.result("translation/{name}/data/{origin}/aligned/pairs.tsv.zst"),
        ledger=mill.result("translation/{name}/data/{origin}/aligned/ledger.json"),
        dropped=mill.result("translation/{name}/data/{origin}/aligned/dropped.jsonl"),
        receipt=mill.receipt("translation/{name}/{origin}/aligned"),
    log:
        mill.log("translation/{name}/{origin}/aligned"),
    conda:
        mill.conda("translation/{name}/{origin}/aligned")
    threads: mill.threads("translation/{name}/{origin}/aligned")
    resources:
        **mill.resources("translation/{name}/{origin}/aligned"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule learn_shortlist:
    """The distilled pairs to each source piece's likely translations."""
    input:
        unpack(mill.inputs("translation/{name}/shortlist")),
    output:
        shortlist=mill.result("translation/{name}/data/shortlist.txt"),
        receipt=mill.receipt("translation/{name}/shortlist"),
    log:
        mill.log("translation/{name}/shortlist"),
    conda:
        mill.conda("translation/{name}/shortlist")
    threads: mill.threads("translation/{name}/shortlist")
    resources:
        **mill.resources("translation/{name}/shortlist"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
