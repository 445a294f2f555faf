"""The public API's shapes. Pure: any layer may import them."""
