"""Advice: small rules, each a pure function of one workload's tables."""
