"""Knobs to outcomes: the game description, the causal model and the live tuner."""
