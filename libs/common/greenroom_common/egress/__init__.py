"""Every request to an address that a tenant or a model chose leaves through here."""
