"""The three reference games and their bots."""
