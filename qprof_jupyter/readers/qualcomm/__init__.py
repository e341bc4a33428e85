"""Qualcomm's formats."""
