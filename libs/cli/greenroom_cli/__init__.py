"""The command line and the local stack: the only code that imports the services."""
