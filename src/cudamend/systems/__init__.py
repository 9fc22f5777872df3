"""Build systems: a tree and a toolchain in, commands out."""
