"""A classifier with a budget of false alarms, behind `dtp fit` and the scikit-learn classes."""
