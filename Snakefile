from corpusmill.workflow.seam.opening import open_project

# Reads --configfile, or else ./config.yaml. A `configfile:` line would merge the demo into a user's config.
project = open_project(workflow, config)


wildcard_constraints:
    corpus=project.name_pattern,
    name=project.name_pattern,
    model=r"(backward|teacher|student)[\w-]*",
    origin="original|backtranslated|distilled",
    shard=r"\d+",


rule all:
    """Every model that this platform can build, all scores in one table, the experiments, and the report."""
    input:
        project.target("all"),
        project.result("report.html"),


rule data:
    """Everything that needs no trained model."""
    input:
        project.target("data"),


rule translation:
    input:
        project.target("translation"),


rule speech:
    input:
        project.target("speech"),


rule pretraining:
    input:
        project.target("pretraining"),


rule tasks:
    input:
        project.target("tasks"),


rule experiments:
    """Every run of every experiment, and their tables."""
    input:
        project.target("experiments"),


include: "rules/steps.smk"
include: "rules/report.smk"
include: "rules/audit.smk"
include: "rules/prepare.smk"


onsuccess:
    project.conclude()


onerror:
    project.repeat_failures()
