"""Testing a game's causal graph against a log (Moffett 2010, chapter 3)."""
