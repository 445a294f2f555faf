"""Reading the files in which users keep agents and tests."""
