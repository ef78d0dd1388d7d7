"""Turns T1, the JSON in which Kernel Tuner and KTT take a problem, into a template."""
