"""The statistics, on plain arrays: feature models, weights and the weighted elastic net."""
