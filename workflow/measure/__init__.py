"""What a job measures: a module for each kind of record."""
