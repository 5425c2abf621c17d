"""Simulated games whose true expected outcomes are known by formula."""
