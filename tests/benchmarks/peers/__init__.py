"""Measurements that run in the peers' own environment, where lenslib is not installed."""
