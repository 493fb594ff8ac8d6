"""Collecting data, scoring policies and comparing them."""
