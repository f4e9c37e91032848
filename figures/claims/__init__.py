"""The paper's checkable statements, each with our evidence and a verdict. See docs/claims.md."""
