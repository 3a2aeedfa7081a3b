"""The bridge to R: the calls that the R package makes, and conversions through rpy2."""
