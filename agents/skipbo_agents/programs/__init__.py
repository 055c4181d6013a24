"""Agents in processes of their own, which get views through a pipe and answer with moves."""
