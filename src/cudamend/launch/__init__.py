"""What stands before the compilers, what it is told, and what it records."""
