"""`rankbook demo`: sample seasons and simulated matches, in a home of their own."""
