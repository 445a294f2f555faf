"""Each module serves one group of pages."""
