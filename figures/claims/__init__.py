"""The paper's claims, and our verdict on each."""
