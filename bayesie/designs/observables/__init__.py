"""Selection on observables: designs that assume the covariates explain who was treated."""
