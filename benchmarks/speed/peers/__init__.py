"""promptfoo and DeepEval, set up as their best user would."""
