"""Owns the event log of each run, and every decision about a run."""
