"""Mixed runs on a replicated stack, under faults, and the checks that follow. docs/faults.md has the method."""
