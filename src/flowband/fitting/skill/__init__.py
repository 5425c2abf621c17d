"""Fits and evaluates skill models."""
