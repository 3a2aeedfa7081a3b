"""Optional methods for other kinds of data. Each has its own extra, and none imports another."""
