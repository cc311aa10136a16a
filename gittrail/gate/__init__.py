"""The archive gate: committed trail files keep their bytes."""
