"""Asks what earlier commits did to files and lines."""
