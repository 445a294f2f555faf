"""What services tell each other over the bus, and the documents they refer to. Pure."""
