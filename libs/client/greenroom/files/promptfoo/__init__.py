"""Carries over promptfoo's tests that use `llm-rubric`, and says what it could not."""
