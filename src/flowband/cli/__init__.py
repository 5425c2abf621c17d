"""The flowband command: one small module a command, each importing late."""
