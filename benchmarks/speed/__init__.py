"""Greenroom beside its peers, on the same work and the same stand-in model."""
