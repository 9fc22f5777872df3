"""Rules for old Python: the language, and its libraries other than PyTorch."""
