"""Profiles, routing, the glossary and the charter."""
