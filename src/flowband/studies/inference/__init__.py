"""Tests and intervals that treat the player, not the row, as the unit of independence."""
