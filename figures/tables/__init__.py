"""A module for each table."""
