// The hierarchical-strata model written out plainly, one term a row, to check the collapsed program against.
data {
  int N, S, P, K;
  vector[N] y, assigned;
  matrix[N, P] x;                 // covariates, and the stratum means of all regressors; centred
  array[N] int stratum;
  matrix[K, 4] prior;             // weight, loc, scale, shape
  real centre, stretch, ratio_scale;
}
parameters {
  real effect, intercept, log_sigma;
  vector[P] b;
  real<lower=0> ratio;
  vector[S] z;
}
transformed parameters {
  real sigma = exp(log_sigma);
}
model {
  vector[K] lp;
  for (k in 1:K) lp[k] = log(prior[k, 1]) + skew_normal_lpdf(effect | prior[k, 2], prior[k, 3], prior[k, 4]);
  target += log_sum_exp(lp);
  ratio ~ cauchy(0, ratio_scale);
  z ~ std_normal();
  y ~ normal(intercept + (centre + (effect - centre) / stretch) * assigned + x * b + ratio * sigma * z[stratum], sigma);
}
