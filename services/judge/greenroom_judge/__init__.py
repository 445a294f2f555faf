"""Splits expectations into requirements, and gives each a verdict."""
