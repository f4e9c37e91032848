"""The pinned environments, and their builder, which needs only the standard library."""
