"""The example suite, and the model that the demo runs it on."""
