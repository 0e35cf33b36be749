"""The versioned index in Redis, which knows no Django. `ranks.py` counts ranks and `writer.py` applies changes."""
