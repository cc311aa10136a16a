"""The trail's files: their layout, events, reading, appending and journal."""
