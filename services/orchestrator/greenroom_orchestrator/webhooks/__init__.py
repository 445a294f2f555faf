"""Signed deliveries of run events. They follow the topic, so no receiver can hold up a run."""
