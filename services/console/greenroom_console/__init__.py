"""The web console: pages rendered on the server, from the public API alone."""
