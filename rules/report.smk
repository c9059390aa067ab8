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
    retries: 0
    localrule: True
    conda:
        mill.no_conda
    params:
        command=upkeep.COMMAND,
    shell:
        "{params.command:q} {output.page:q} 2>&1 | tee {log:q} >&2"


rule resolved_config:
    """Any run that asks for a step writes this. The rule makes it a target too."""
    output:
        mill.result("config.resolved.yaml"),
    log:
        mill.log("resolved_config"),
    retries: 0
    localrule: True
    conda:
        mill.no_conda
    params:
        text=mill.resolved_config,
    shell:
        "printf %s {params.text:q} > {output:q} 2> {log:q}"
