"""Groups what customers asked into topics, and drafts tests for those that no saved test covers."""
