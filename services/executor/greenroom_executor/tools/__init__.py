"""The sandbox, and the live tools that can be reached only through it."""
