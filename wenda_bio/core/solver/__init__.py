"""The weighted elastic net's path solver. ``docs/method.md`` explains the algorithm."""
