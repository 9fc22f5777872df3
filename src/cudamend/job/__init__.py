"""Runs a plan, mends what fails, and proves the result."""
