"""Plays the agent under test. The only service that calls an agent, and one that sees no expectation."""
