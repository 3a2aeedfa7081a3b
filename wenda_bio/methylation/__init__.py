"""What is particular to methylation: scales, probes, gaps and ages."""
