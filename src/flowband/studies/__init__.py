"""The papers' analyses, as plain result objects."""
