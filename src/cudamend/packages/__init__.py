"""Python packages: finding and installing them with uv, and the environment of a tree."""
