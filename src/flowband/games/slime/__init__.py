"""Jelly Volley: slime volleyball, first to five points."""
