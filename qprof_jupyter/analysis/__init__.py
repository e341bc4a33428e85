"""Pure functions of a profile."""
