"""Users' tables, as people really save them. Nothing here imports torch.

Every format is read into cells of text, so one place decides what a number, a date or a label is.
"""
