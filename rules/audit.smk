from corpusmill.audit import VERIFY


rule audit:
    """Verify the results, after the command's other targets. It mends nothing, and builds only a first run."""
    input:
        project.requested_receipts,
    log:
        project.log("audit"),
    retries: 0
    localrule: True
    conda:
        project.no_conda
    params:
        command=[*VERIFY, project.result("")],
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"
