"""The studies' results as reports."""
