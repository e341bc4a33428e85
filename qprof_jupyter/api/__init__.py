"""The public functions. They orchestrate capture, readers and reports."""
