"""Turns what a user names, a URL or an archive, into a folder, and fills its empty submodules."""
