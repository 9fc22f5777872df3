"""Scripts that hand their flags to a Python program."""
