"""Closed-loop simulation, and the rivals that Flowband is measured against."""
