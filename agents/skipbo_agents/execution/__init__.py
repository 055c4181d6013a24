"""Work that runs here, in worker processes or on a cluster."""
