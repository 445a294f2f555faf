class ProgramError(Exception):
    """A program could not be fetched or run. The message is written for the user."""
