"""The profile's tables, their storage, and errors."""
