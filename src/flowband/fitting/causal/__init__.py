"""Fits a causal model: one equation a factor, by the likelihood of each next play."""
