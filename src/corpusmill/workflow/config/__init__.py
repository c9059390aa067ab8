"""From YAML files to a checked config."""
