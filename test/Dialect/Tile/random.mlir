// Seeded programs of shape ops, shared memory, loops and products, in random
// layouts, against the same steps in Python.

// RUN: %python %S/Inputs/random_tiles.py 200 0
