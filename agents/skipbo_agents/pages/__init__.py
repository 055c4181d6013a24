"""What draws a table in a browser: for replays, reports and `skipbo play --web`."""
