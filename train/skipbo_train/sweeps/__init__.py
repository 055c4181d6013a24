"""Many runs of one recipe, over seeds and a grid of settings, here or on a cluster."""
