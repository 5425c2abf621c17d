"""Challenges to outcomes: skill models, players, the planner and its stories."""
