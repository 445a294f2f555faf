class UsageError(Exception):
    """A bad call or bad input. The message is written for the user, and the exit status is 2."""
