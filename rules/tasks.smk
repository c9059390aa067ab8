rule fetch_model:
    """A model from the Hugging Face hub, shared by the tasks that name it."""
    input:
        unpack(mill.inputs("hub/{repository}")),
    output:
        model=directory(mill.result("hub/{repository}")),
        receipt=mill.receipt("hub/{repository}"),
    log:
        mill.log("hub/{repository}"),
    conda:
        mill.conda("hub/{repository}")
    threads: mill.threads("hub/{repository}")
    resources:
        **mill.resources("hub/{repository}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule check_model:
    """Whether a hub model suits its task."""
    input:
        unpack(mill.inputs("tasks/{name}/check")),
    output:
        check=mill.result("tasks/{name}/data/model.json"),
        receipt=mill.receipt("tasks/{name}/check"),
    log:
        mill.log("tasks/{name}/check"),
    conda:
        mill.conda("tasks/{name}/check")
    threads: mill.threads("tasks/{name}/check")
    resources:
        **mill.resources("tasks/{name}/check"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule select_examples:
    """The training corpora, less leaks."""
    input:
        unpack(mill.inputs("tasks/{name}/data")),
    output:
        train=mill.result("tasks/{name}/data/train.jsonl"),
        ledger=mill.result("tasks/{name}/data/ledger.json"),
        dropped=mill.result("tasks/{name}/data/dropped.jsonl"),
        receipt=mill.receipt("tasks/{name}/data"),
    log:
        mill.log("tasks/{name}/data"),
    conda:
        mill.conda("tasks/{name}/data")
    threads: mill.threads("tasks/{name}/data")
    resources:
        **mill.resources("tasks/{name}/data"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule write_evaluation_examples:
    """A dev or test corpus to examples."""
    input:
        unpack(mill.inputs("tasks/{name}/eval/{corpus}")),
    output:
        examples=mill.result("tasks/{name}/data/eval/{corpus}.jsonl"),
        receipt=mill.receipt("tasks/{name}/eval/{corpus}"),
    log:
        mill.log("tasks/{name}/eval/{corpus}"),
    conda:
        mill.conda("tasks/{name}/eval/{corpus}")
    threads: mill.threads("tasks/{name}/eval/{corpus}")
    resources:
        **mill.resources("tasks/{name}/eval/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule fine_tune:
    """Fine-tuning in PyTorch, leg by leg."""
    input:
        unpack(mill.inputs("tasks/{name}/train")),
    output:
        best=directory(mill.result("tasks/{name}/best")),
        receipt=mill.receipt("tasks/{name}/train"),
    log:
        mill.log("tasks/{name}/train"),
    conda:
        mill.conda("tasks/{name}/train")
    threads: mill.threads("tasks/{name}/train")
    resources:
        **mill.resources("tasks/{name}/train"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule predict:
    """What the model makes of each example of a dev or test corpus."""
    input:
        unpack(mill.inputs("tasks/{name}/predict/{corpus}")),
    output:
        predictions=mill.result("tasks/{name}/predictions/{corpus}.jsonl"),
        receipt=mill.receipt("tasks/{name}/predict/{corpus}"),
    log:
        mill.log("tasks/{name}/predict/{corpus}"),
    conda:
        mill.conda("tasks/{name}/predict/{corpus}")
    threads: mill.threads("tasks/{name}/predict/{corpus}")
    resources:
        **mill.resources("tasks/{name}/predict/{corpus}"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"


rule score_task:
    """The task's metrics, from its predictions."""
    input:
        unpack(mill.inputs("tasks/{name}/score")),
    output:
        scores=mill.result("tasks/{name}/scores.tsv"),
        receipt=mill.receipt("tasks/{name}/score"),
    log:
        mill.log("tasks/{name}/score"),
    conda:
        mill.conda("tasks/{name}/score")
    threads: mill.threads("tasks/{name}/score")
    resources:
        **mill.resources("tasks/{name}/score"),
    params:
        launch=mill.launch,
    shell:
        "{params.launch} {input.plan:q} --threads {threads}"
