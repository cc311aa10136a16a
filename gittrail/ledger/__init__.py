"""Decision traces and their replay."""
