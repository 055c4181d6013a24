"""What every other part stands on: errors, checks on values, and small helpers."""
