"""What the rule files call: the config model, plans and targets."""
