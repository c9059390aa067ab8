rule clean_pairs:
    """The training corpora to one cleaned, deduplicated TSV."""
    input:
        unpack(mill.inputs("translation/{name}/data")),
    output:
        train=mill.result("translation/{name}/data/train.tsv.zst"),
        ledger=mill.result("translation/{name}/data/ledger.json"),
        dropped=mill.result("translation/{name}/data/dropped.jsonl"),
        receipt=mill.receipt("translation/{name}/data"),
    log:
        mill.log("translation/{name}/data"),
    conda:
        mill.conda("translation/{name}/data")
    threads: mill.threads("translation/{name}/data")
    resources:
        **mill.resources("translation/{name}/data"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule write_evaluation_pairs:
    """A dev or test corpus to TSV."""
    input:
        unpack(mill.inputs("translation/{name}/eval/{corpus}")),
    output:
        pairs=mill.result("translation/{name}/data/eval/{corpus}.tsv"),
        receipt=mill.receipt("translation/{name}/eval/{corpus}"),
    log:
        mill.log("translation/{name}/eval/{corpus}"),
    conda:
        mill.conda("translation/{name}/eval/{corpus}")
    threads: mill.threads("translation/{name}/eval/{corpus}")
    resources:
        **mill.resources("translation/{name}/eval/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule train_sentencepiece:
    """The training pairs to a vocabulary for one language or both; or the user's own."""
    input:
        unpack(mill.inputs("translation/{name}/{vocab}")),
    output:
        vocab=mill.result("translation/{name}/data/{vocab}.spm"),
        receipt=mill.receipt("translation/{name}/{vocab}"),
    log:
        mill.log("translation/{name}/{vocab}"),
    wildcard_constraints:
        vocab=r"vocab(\.[^/]+)?",
    conda:
        mill.conda("translation/{name}/{vocab}")
    threads: mill.threads("translation/{name}/{vocab}")
    resources:
        **mill.resources("translation/{name}/{vocab}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule adopt_marian_model:
    """A user's own model, checked and copied."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/adopt")),
    output:
        model=directory(mill.result("translation/{name}/{model}/given")),
        receipt=mill.receipt("translation/{name}/{model}/adopt"),
    log:
        mill.log("translation/{name}/{model}/adopt"),
    conda:
        mill.conda("translation/{name}/{model}/adopt")
    threads: mill.threads("translation/{name}/{model}/adopt")
    resources:
        **mill.resources("translation/{name}/{model}/adopt"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule try_marian_options:
    """One update with the user's own options or build."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/trial")),
    output:
        options=mill.result("translation/{name}/{model}/options.yml"),
        receipt=mill.receipt("translation/{name}/{model}/trial"),
    log:
        mill.log("translation/{name}/{model}/trial"),
    conda:
        mill.conda("translation/{name}/{model}/trial")
    threads: mill.threads("translation/{name}/{model}/trial")
    resources:
        **mill.resources("translation/{name}/{model}/trial"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule train_marian:
    """OpusTrainer feeds Marian, leg by leg."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/train")),
    output:
        best=directory(mill.result("translation/{name}/{model}/best")),
        receipt=mill.receipt("translation/{name}/{model}/train"),
    log:
        mill.log("translation/{name}/{model}/train"),
    wildcard_constraints:
        model=r"backward|teacher-\d+|student|student-finetuned",
    conda:
        mill.conda("translation/{name}/{model}/train")
    threads: mill.threads("translation/{name}/{model}/train")
    resources:
        **mill.resources("translation/{name}/{model}/train"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule export_marian_model:
    """The student to int8, or a teacher to CTranslate2."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/export")),
    output:
        model=directory(mill.result("translation/{name}/{model}/best")),
        receipt=mill.receipt("translation/{name}/{model}/export"),
    log:
        mill.log("translation/{name}/{model}/export"),
    wildcard_constraints:
        model=r"student-int8|teacher-\d+-ctranslate2",
    conda:
        mill.conda("translation/{name}/{model}/export")
    threads: mill.threads("translation/{name}/{model}/export")
    resources:
        **mill.resources("translation/{name}/{model}/export"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule translate:
    """A model translates a dev or test corpus."""
    input:
        unpack(mill.inputs("translation/{name}/{model}/predict/{corpus}")),
    output:
        predictions=mill.result("translation/{name}/{model}/predictions/{corpus}.jsonl"),
        receipt=mill.receipt("translation/{name}/{model}/predict/{corpus}"),
    log:
        mill.log("translation/{name}/{model}/predict/{corpus}"),
    conda:
        mill.conda("translation/{name}/{model}/predict/{corpus}")
    threads: mill.threads("translation/{name}/{model}/predict/{corpus}")
    resources:
        **mill.resources("translation/{name}/{model}/predict/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule score_translations:
    """chrF and BLEU."""
    input:
        unpack(mill.inputs("translation/{name}/score")),
    output:
        scores=mill.result("translation/{name}/scores.tsv"),
        receipt=mill.receipt("translation/{name}/score"),
    log:
        mill.log("translation/{name}/score"),
    conda:
        mill.conda("translation/{name}/score")
    threads: mill.threads("translation/{name}/score")
    resources:
        **mill.resources("translation/{name}/score"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
