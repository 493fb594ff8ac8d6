"""The estimator, with its stages, report and storage."""
