"""CUDA that stands in Python strings, and the libraries that compile it while a program runs."""
