"""Times each feature other than running tests, at its usual size and at ten times that."""
