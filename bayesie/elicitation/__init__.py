"""From experts' beans to priors: bin labels, grids, pooling, fitting, prior files and forms."""
