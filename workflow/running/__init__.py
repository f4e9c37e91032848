"""What runs inside a job, in the pinned environment."""
