"""The public API: identity, roles and request limits. It holds no rule about tests or runs."""
