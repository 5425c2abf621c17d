"""Reading a decision log for why tuning did or did not work (Moffett 2010, 5.3)."""
