"""Full-text search across the systems."""
