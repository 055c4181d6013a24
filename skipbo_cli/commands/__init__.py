"""One module for each command. They import the other packages only when they run."""
