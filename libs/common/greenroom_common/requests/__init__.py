"""What the gateway asks of the service that owns a thing. Pure."""
