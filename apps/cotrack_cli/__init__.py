"""The `cotrack` command."""
