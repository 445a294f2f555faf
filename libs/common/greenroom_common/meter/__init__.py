"""What every call costs, and whether the next may be made."""
