"""Questions asked of the trail."""
