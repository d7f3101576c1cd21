// Random-effects meta-analysis, and the effect in a new study.
//
//   estimate[j] ~ normal(true effect[j], se[j]),  true effect[j] ~ normal(mean, between_sd)
//
// The true effects and the mean, whose prior is flat, integrate out. The half-normal prior on between_sd
// has scale 1: estimates arrive divided by that scale.
data {
  int<lower=2> J;
  vector[J] estimate;
  vector<lower=0>[J] se;
}
parameters {
  real<lower=0> between_sd;
}
transformed parameters {
  real centre, centre_sd;
  {
    vector[J] precision = inv(square(se) + square(between_sd));
    centre = dot_product(precision, estimate) / sum(precision);
    centre_sd = inv_sqrt(sum(precision));
  }
}
model {
  between_sd ~ std_normal();
  target += normal_lpdf(estimate | centre, sqrt(square(se) + square(between_sd))) + log(centre_sd);
}
generated quantities {
  real mean_effect = normal_rng(centre, centre_sd);
  real new_study = normal_rng(mean_effect, between_sd);
}
