"""Cinder Run: a side-on space shooter with seven knobs."""
