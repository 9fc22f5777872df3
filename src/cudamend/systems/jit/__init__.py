"""Native code that a tree's Python compiles while it runs, compiled ahead of time."""
