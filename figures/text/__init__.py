"""The words and numbers that outputs share."""
