"""Stands in for the parts of a cluster that `benchmarks.deployment` needs."""
