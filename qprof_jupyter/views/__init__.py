"""Ways to show a profile. None of them knows a vendor."""
