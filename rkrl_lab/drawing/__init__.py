"""Marks, and their matplotlib painter. Nothing here knows of reinforcement learning."""
