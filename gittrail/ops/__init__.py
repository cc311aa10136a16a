"""The use cases that write the trail."""
