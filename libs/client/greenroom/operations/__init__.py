"""The client's methods, a module for each part of the API."""
