"""Telling a change from noise. Pure: the orchestrator uses it on stored runs, the command line on report files."""
