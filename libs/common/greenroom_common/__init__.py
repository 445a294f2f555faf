"""What the services share: contracts (`api`, `messages`, `requests`) and the machinery under them."""
