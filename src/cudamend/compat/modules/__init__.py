"""Python modules that are copied into trees. They run there, on Python 3.7 or later, without cudamend."""
