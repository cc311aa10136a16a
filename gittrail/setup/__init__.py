"""Setting a repository up, and checking its health."""
