rule prepare:
    """Everything that needs the network, so that no later job does."""
    input:
        project.target("prepare"),


rule build_environment:
    """Only `prepare` asks for this. Otherwise environments are outside the DAG, and no result hangs on one."""
    output:
        temp(touch(project.result(".prepared/{environment,[a-z]+}-{device,cpu|gpu}-{workers,[12]}-{where}"))),
    log:
        project.log("prepare/{environment}-{device}-{workers}-{where}"),
    retries: 0
    localrule: True
    conda:
        project.conda_to_prepare
    params:
        build=project.build_command,
    shell:
        "{params.build} 2>&1 | tee {log:q} >&2"


rule trial:
    """What `corpusmill trial` asks for."""
    input:
        project.target("trial"),
