from corpusmill.audit import VERIFY


rule audit:
    """Verify the results, after the command's other targets. It mends nothing, and builds only a first run."""
    input:
        mill.requested_receipts,
    log:
        mill.log("audit"),
    retries: 0
    localrule: True
    conda:
        mill.no_conda
    params:
        command=[*VERIFY, mill.result("")],
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"
