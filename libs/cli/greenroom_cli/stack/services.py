"""The services' names. It imports nothing, so that `--help` is quick."""

SERVICES = ("gateway", "catalog", "orchestrator", "executor", "judge", "forecaster")
