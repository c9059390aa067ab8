"""What the rule files call: the config model, plans and targets."""

# `corpusmill run` names the config files here. Given --configfile, Snakemake would first parse them itself.
CONFIG_VARIABLE = "CORPUSMILL_CONFIGFILES"
TRIAL_VARIABLE = "CORPUSMILL_TRIAL"
"""The targets whose models are to be tried, one on each line."""
