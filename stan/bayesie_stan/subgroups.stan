// Subgroup effects, partially pooled.
//
//   estimate[g] ~ normal(subgroup effect[g], variance from that subgroup's two arms)
//   subgroup effect[g] ~ normal(centre, between_sd)
//   effect = share' subgroup effects, which takes the elicited prior
//
// Given the variances this is Gaussian, so the effects integrate out and are drawn afterwards. Correlated
// estimates, as in a clustered trial, arrive rotated to be independent; `one` and `share` are rotated too.
//
// The data speak about the overall effect only through the size-weighted estimate. Weighting by precision
// would bias it wherever a subgroup's variance moves with its mean, as with rare events or money.
functions {
  #include conjugate_prior.stanfunctions
}
data {
  int<lower=0> K;
  matrix[K, 4] prior;
  int<lower=2> G;
  vector[G] estimate, one, share;
  vector<lower=0>[G] known_variance;
  int<lower=0> V;                         // 2G residual variances, controls first; 0 if all is known
  vector<lower=0>[V] loading;             // of each on its subgroup's estimate
  vector<lower=0>[V] df, squares;         // sufficient statistics, with their shared prior added in
  real<lower=0> between_scale;
  real overall;                           // the size-weighted estimate
  real<lower=0> overall_se;
  real<lower=0> unseen;                   // times between_sd: what subgroups with one arm add to its error
}
transformed data {
  vector[V] typical = log(squares ./ df);
  vector[V] width = sqrt(2 ./ df);
}
parameters {
  real<lower=0> between_z;
  vector[V] variance_z;
}
transformed parameters {
  real between_sd = between_scale * between_z;
  vector[G] variance = known_variance;
  if (V > 0) {
    vector[V] part = loading .* exp(typical + width .* variance_z);
    variance += part[:G] + part[G + 1:];
  }
}
model {
  vector[G] total = variance + square(between_sd);
  real precision = sum(square(one) ./ total);
  vector[G] gap = estimate - one * sum(one .* estimate ./ total) / precision;

  between_z ~ student_t(3, 0, 1);
  target += -dot_product(df, width .* variance_z + exp(-width .* variance_z)) / 2;
  target += -(sum(log(total)) + sum(square(gap) ./ total) + log(precision)) / 2;
}
generated quantities {
  real effect, new_site;
  vector[G] subgroup_effect;
  {
    vector[G] total = variance + square(between_sd);
    vector[G] pooled = variance ./ total;
    real precision = sum(square(one) ./ total);
    real best = sum(one .* estimate ./ total) / precision;
    real with_centre = dot_product(share .* one, pooled) / precision;
    vector[G] with_effect = square(between_sd) * share .* pooled + one .* pooled * with_centre;
    real spread2 = dot_product(share, with_effect);
    effect = effect_rng(overall, hypot(overall_se, unseen * between_sd), prior);
    // Draw under a flat prior, then condition on the effect just drawn.
    real centre = normal_rng(best, inv_sqrt(precision));
    subgroup_effect = to_vector(normal_rng(estimate - pooled .* (estimate - one * centre), between_sd * sqrt(pooled)));
    real surprise = (effect - dot_product(share, subgroup_effect)) / spread2;
    subgroup_effect += with_effect * surprise;
    new_site = normal_rng(centre + with_centre * surprise, between_sd);
  }
}
