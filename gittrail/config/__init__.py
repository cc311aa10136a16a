"""Bytes in, typed settings out."""
