"""Reads device functions closely enough to tell which lanes of a warp reach a place together."""
