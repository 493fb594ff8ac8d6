"""What a log alone says of a policy's return."""
