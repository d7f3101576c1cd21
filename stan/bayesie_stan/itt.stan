// The effect in a stratified trial, with hierarchical strata, collapsed to its two scales.
//
//   y = intercept + x'b + (stratum means of x)'g + stratum effect + noise
//   noise ~ normal(0, sigma),  stratum effect ~ normal(0, ratio * sigma)
//
// Treatment is the last column of x. y is in units of the least-squares residual SD. The effect is in
// units of its stretched standard error, measured from its estimate, and so is its prior.
// With one stratum and no x, this is the Student t likelihood of any estimate.
functions {
  #include conjugate_prior.stanfunctions

  // Cross-products of the stratum means, each weighted by its precision.
  matrix between_gram(matrix rows_, array[] int row_size, vector variance) {
    return crossprod(diag_pre_multiply(inv_sqrt(variance)[row_size], rows_));
  }
}
data {
  int<lower=0> K;
  matrix[K, 4] prior;
  real<lower=0> within_df;                // also the within-strata sum of squares, in these units
  real<lower=0> df;                       // within plus between

  int<lower=1> D, R, B;                   // distinct stratum sizes, compressed rows, between regressors
  vector<lower=0>[D] sizes, counts;
  matrix[R, B + 1] between;               // same cross-products as the stratum means; y last
  array[R] int<lower=1, upper=D> row_size;
  real<lower=0> ratio_scale;              // of the half-Cauchy prior on the ratio
  real ratio_centre;                      // where the log ratio is expected, and how widely:
  real<lower=0> ratio_width;              // these two only speed up the warm-up

  int<lower=0> S, P;                      // for generated quantities: strata and columns of x
  matrix[S, B + 1] means;
  array[S] int<lower=1, upper=D> size_of;
  matrix[S, P] x_means;
  vector[S] y_means;
  vector[P] estimates;
  matrix[P, P] root;                      // upper triangular; root * root' is the inverse of x'x
}
parameters {
  real<multiplier=inv_sqrt(2 * df)> log_sigma;
  real<offset=ratio_centre, multiplier=ratio_width> log_ratio;
}
model {
  vector[D] variance = inv(sizes) + exp(2 * log_ratio);
  matrix[B + 1, B + 1] gram = between_gram(between, row_size, variance);
  matrix[B, B] factor = cholesky_decompose(gram[1:B, 1:B]);
  real squares = within_df + gram[B + 1, B + 1] - dot_self(mdivide_left_tri_low(factor, gram[1:B, B + 1]));

  target += cauchy_lpdf(exp(log_ratio) | 0, ratio_scale) + log_ratio;
  target += -dot_product(counts, log(variance)) / 2 - sum(log(diagonal(factor)));
  target += -df * log_sigma - squares * exp(-2 * log_sigma) / 2;
  target += estimate_lpdf(0 | exp(log_sigma), prior);
}
generated quantities {
  real effect = effect_rng(0, exp(log_sigma), prior);
  vector[P] coefficient;
  vector[S] stratum_effect;               // each stratum's level, x held fixed, less the average level
  if (P > 0) {
    vector[P] shock = to_vector(normal_rng(zeros_vector(P), exp(log_sigma)));
    shock[P] = root[P, P] > 0 ? effect : -effect;
    coefficient = estimates + root * shock;
  }
  if (S > 0) {
    real sigma = exp(log_sigma);
    vector[D] variance = inv(sizes) + exp(2 * log_ratio);
    vector[D] pooled = inv(sizes) ./ variance;
    matrix[B + 1, B + 1] gram = between_gram(between, row_size, variance);
    matrix[B, B] covariance = inverse_spd(gram[1:B, 1:B]);
    vector[B] g = multi_normal_rng(covariance * gram[1:B, B + 1], square(sigma) * covariance);
    vector[S] level = y_means - x_means * coefficient - pooled[size_of] .* (means[:, B + 1] - means[:, 1:B] * g);
    level = to_vector(normal_rng(level, sigma * sqrt(exp(2 * log_ratio) * pooled)[size_of]));
    stratum_effect = level - mean(level);
  }
}
