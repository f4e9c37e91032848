"""From settings to jobs. Everything here needs only the standard library and PyYAML."""
