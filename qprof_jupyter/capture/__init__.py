"""Observing calls, and replaying them under the runtime's profiler."""
