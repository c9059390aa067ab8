from corpusmill.workflow.seam.project import open_mill

# Reads --configfile, or else ./config.yaml. A `configfile:` line would merge the demo into a user's config.
mill = open_mill(workflow, config)


wildcard_constraints:
    corpus=mill.name_pattern,
    name=mill.name_pattern,
    model=r"(backward|teacher|student)[\w-]*",
    repository=r"[^/]+",
    shard=r"\d+",


rule all:
    """Every model that this platform can build, all scores in one table, and the report."""
    input:
        mill.target("all"),
        mill.result("report.html"),


rule data:
    """Everything that needs no trained model."""
    input:
        mill.target("data"),


rule translation:
    input:
        mill.target("translation"),


rule speech:
    input:
        mill.target("speech"),


rule pretraining:
    input:
        mill.target("pretraining"),


rule tasks:
    input:
        mill.target("tasks"),


include: "rules/corpora.smk"
include: "rules/translation_data.smk"
include: "rules/translation.smk"
include: "rules/translation_text.smk"
include: "rules/speech_data.smk"
include: "rules/speech.smk"
include: "rules/speech_decoding.smk"
include: "rules/pretraining_data.smk"
include: "rules/pretraining.smk"
include: "rules/tasks.smk"
include: "rules/retrieval.smk"
include: "rules/scores.smk"
include: "rules/report.smk"
include: "rules/audit.smk"
include: "rules/prepare.smk"


onstart:
    mill.announce()
    report_view.refresh()


onsuccess:
    mill.conclude()


onerror:
    mill.repeat_failures()
