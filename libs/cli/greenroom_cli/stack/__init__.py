"""Ways to run the services: together in one process, or each in its own."""
