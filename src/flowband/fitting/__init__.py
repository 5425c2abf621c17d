"""Logs to models."""
