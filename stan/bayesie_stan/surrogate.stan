// Both stages of the linear surrogate index, fitted together.
//
//   effect = shift' slope + direct
//
// shift: the trial's effects on the surrogates. slope: the surrogates' coefficients in the observational
// sample. direct: any effect that bypasses them. Each stage enters through its estimates and their robust
// covariance, whose scale is itself uncertain, so strata and clusters are honoured. Given the slopes, the
// shifts integrate out, which lets the elicited prior sit on the effect itself.
// The outcome is in units of the estimate's standard error.
functions {
  #include conjugate_prior.stanfunctions
}
data {
  int<lower=1> M;                         // surrogates
  vector[M] shift_estimate, slope_estimate;
  matrix[M, M] shift_root, slope_root;    // root * root' is the covariance
  vector<lower=0>[2] df;                  // of the two stages
  int<lower=0> K, K_direct;
  matrix[K, 4] prior;
  matrix[K_direct, 4] direct_prior;       // standardised; no rows means no direct effect
  real direct_mean;
  real<lower=0> direct_sd;
}
parameters {
  vector<multiplier=inv_sqrt(2 * df)>[2] log_scale;
  vector[M] slope_z;
  real direct_z;
}
transformed parameters {
  vector[M] slope = slope_estimate + exp(log_scale[2]) * (slope_root * slope_z);
  real direct = direct_mean + direct_sd * direct_z;
  real centre = dot_product(shift_estimate, slope) + direct;
  real spread = exp(log_scale[1]) * norm2(shift_root' * slope);
}
model {
  target += -dot_product(df, log_scale + exp(-2 * log_scale) / 2);
  slope_z ~ std_normal();
  target += K_direct > 0 ? estimate_lpdf(direct_z | 0, direct_prior) : std_normal_lpdf(direct_z);
  target += estimate_lpdf(centre | spread, prior);
}
generated quantities {
  real effect = effect_rng(centre, spread, prior);
}
