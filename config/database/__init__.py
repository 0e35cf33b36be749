"""Rankbook's PostgreSQL backend for Django."""
