"""The versioned index in Redis. It uses no Django. `ranks.py` counts ranks and `writer.py` applies changes."""
