"""Comparing groups of players: an A/B test, or a playtest with and without tuning."""
