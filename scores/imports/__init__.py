"""The parts of an import. Only `forecast` needs Django and the database."""
