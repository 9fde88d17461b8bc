"""The lessons. Each has a directory named after its key, and `registry` lists them."""
