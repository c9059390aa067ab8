"""The spine that every family shares: steps, receipts, legs, scores and environments."""
