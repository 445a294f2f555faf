"""Owns agents, their revisions and their tests, and freezes the inputs of a run."""
