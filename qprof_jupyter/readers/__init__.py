"""Turn files that profilers wrote into a `Profile`. Formats are recognised by content."""
