"""Rules for the Python that builds or wraps native code. The rest of a tree's Python is left alone."""
