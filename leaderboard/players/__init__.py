"""A player across all seasons: their export, and global bans, unbans and erasures."""
