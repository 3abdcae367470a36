"""Finds model requests, and lays each out as a template: tools, system text and messages in cache order."""
