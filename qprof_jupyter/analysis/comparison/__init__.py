"""Line two profiles up, and say what changed."""
