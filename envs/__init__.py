"""The pinned environment, and its builder, which needs only the standard library."""
