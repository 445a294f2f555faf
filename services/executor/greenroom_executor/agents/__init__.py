"""The two kinds of agent under test. Each takes one step at a time."""
