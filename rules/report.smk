from corpusmill.report import upkeep

report_view = mill.view(upkeep.is_stale, upkeep.refresh)


rule report:
    """The report, from whatever is there. Alone it runs no step, and works beside another run."""
    input:
        report_view.inputs(mill.result("report.html")),
    output:
        page=report(mill.result("report.html"), category="Report", labels={"Shows": "the whole run"}),
    log:
        mill.log("report"),
    localrule: True
    conda:
        mill.no_conda
    params:
        command=upkeep.COMMAND,
    shell:
        "{params.command:q} {output.page:q} 2>&1 | tee {log:q} >&2"
