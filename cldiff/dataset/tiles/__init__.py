"""The augment stage: training tiles and held-out ground truths."""
