"""Rankbook on one machine: its own servers, and the supervisor behind `rankbook up`."""
