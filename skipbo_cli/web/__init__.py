"""The browser table and the replay page. Only `app` and `server` need the `web` extra."""
