"""The Python frameworks that native code is built against."""
