"""What `skipbo bench` measures. Each speed is taken beside a peer, on the same machine and run."""
