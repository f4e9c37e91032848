"""Writing a table or a figure in each of its file formats."""
