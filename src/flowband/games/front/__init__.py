"""The window, screens and overlay that the three games share. Needs pygame-ce."""
