"""Fetches, starts and stops the programs that Greenroom runs beside itself."""
