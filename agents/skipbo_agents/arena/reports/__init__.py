"""The results that users get: objects, text and plots."""
