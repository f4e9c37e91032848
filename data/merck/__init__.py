"""What Merck's 3A4 and its sample share."""
