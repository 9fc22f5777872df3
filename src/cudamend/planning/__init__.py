"""One plan for a build, a dry run and an export."""
