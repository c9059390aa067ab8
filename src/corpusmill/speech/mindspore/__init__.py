"""Jasper in MindSpore."""
