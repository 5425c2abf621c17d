"""Results to pages that a designer can read."""
