"""Leased jobs: hundreds of slow ones in a process, and none lost."""
