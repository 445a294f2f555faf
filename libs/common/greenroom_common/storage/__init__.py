"""Everything that is kept in MongoDB for more than one service."""
