"""Made-up data for the smoke preset and the tests."""
