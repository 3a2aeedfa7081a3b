"""From AnnData to AnnData: prepare, align, fit, predict and annotate."""
