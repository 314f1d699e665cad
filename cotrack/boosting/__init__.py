"""Online boosting on feature arrays: weak learners, selectors and co-training."""
