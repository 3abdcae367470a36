"""Advice on how to shrink the floor, worked out from files alone."""
