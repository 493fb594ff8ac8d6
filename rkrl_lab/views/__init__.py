"""What there is to see, as frozen arrays. The solves and rollouts behind a picture happen here."""
