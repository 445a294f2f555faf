"""Each module here has a `router`, and is served."""
