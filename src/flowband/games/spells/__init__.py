"""The Eightfold Road: a turn-based spell battle, along a planned quest."""
