rule cut_blocks:
    """Documents to blocks of sentences, for the inverse cloze task."""
    input:
        unpack(mill.inputs("tasks/{name}/blocks/{part}")),
    output:
        blocks=mill.result("tasks/{name}/data/blocks/{part}.jsonl"),
        receipt=mill.receipt("tasks/{name}/blocks/{part}"),
    log:
        mill.log("tasks/{name}/blocks/{part}"),
    conda:
        mill.conda("tasks/{name}/blocks/{part}")
    threads: mill.threads("tasks/{name}/blocks/{part}")
    resources:
        **mill.resources("tasks/{name}/blocks/{part}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule embed_passages:
    """One shard of vectors, shared by every question set and task with this retriever."""
    input:
        unpack(mill.inputs("indexes/{corpus}/{name}/shard-{shard}")),
    output:
        vectors=mill.result("indexes/{corpus}/{name}/shard-{shard}.npy"),
        receipt=mill.receipt("indexes/{corpus}/{name}/shard-{shard}"),
    log:
        mill.log("indexes/{corpus}/{name}/shard-{shard}"),
    conda:
        mill.conda("indexes/{corpus}/{name}/shard-{shard}")
    threads: mill.threads("indexes/{corpus}/{name}/shard-{shard}")
    resources:
        **mill.resources("indexes/{corpus}/{name}/shard-{shard}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule search_vectors:
    """Exact inner-product search, shard by shard."""
    input:
        unpack(mill.inputs("tasks/{name}/search/{corpus}")),
    output:
        hits=mill.result("tasks/{name}/data/hits/{corpus}.jsonl"),
        receipt=mill.receipt("tasks/{name}/search/{corpus}"),
    log:
        mill.log("tasks/{name}/search/{corpus}"),
    conda:
        mill.conda("tasks/{name}/search/{corpus}")
    threads: mill.threads("tasks/{name}/search/{corpus}")
    resources:
        **mill.resources("tasks/{name}/search/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule search_words:
    """BM25, the baseline of every retriever on these passages and questions."""
    input:
        unpack(mill.inputs("indexes/{corpus}/bm25/{name}/top-{depth}")),
    output:
        hits=mill.result("indexes/{corpus}/bm25/{name}/top-{depth}.jsonl"),
        receipt=mill.receipt("indexes/{corpus}/bm25/{name}/top-{depth}"),
    log:
        mill.log("indexes/{corpus}/bm25/{name}/top-{depth}"),
    conda:
        mill.conda("indexes/{corpus}/bm25/{name}/top-{depth}")
    threads: mill.threads("indexes/{corpus}/bm25/{name}/top-{depth}")
    resources:
        **mill.resources("indexes/{corpus}/bm25/{name}/top-{depth}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
