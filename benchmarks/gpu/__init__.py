"""Check a GPU and measure its pace, before days of training are spent on it."""
