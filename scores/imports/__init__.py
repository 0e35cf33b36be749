"""Imports of score files. Start at `importer.py`, which checks every row before it writes any."""
