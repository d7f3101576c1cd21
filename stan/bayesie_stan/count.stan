// A count: negative binomial, with log(mean) = intercept[arm] + x'b + stratum effect + cluster effect, and
// its own dispersion in each arm. The effect is the average, over the rows, of the mean if treated less
// the mean if not. Each row's log likelihood, and its part in that average, count by its sampling weight.
functions {
  #include natural_units.stanfunctions

  // One arm's negative binomial log likelihood, less the weighted sum of y * log(size_), where the mean is
  // exp(intercept) * size_. Its gamma functions are the slow part, so they are taken once for each distinct count.
  real spread_terms(vector size_, real intercept, real log_shape, data vector weight, data vector weighted_y,
                    data vector distinct, data vector times) {
    real shape = exp(log_shape);
    vector[rows(size_)] widening = log(1 + exp(intercept - log_shape) * size_);
    return dot_product(times, lgamma(distinct + shape)) - sum(times) * lgamma(shape)
           + dot_product(times, distinct) * (intercept - log_shape)
           - dot_product(weighted_y, widening) - shape * dot_product(weight, widening);
  }
}
data {
  #include natural_units_data.stanblock
  vector<lower=0>[N] y, weight;
  int<lower=1> D;
  vector[D] distinct;                     // the counts that occur
  array[2] vector[D] times;               // the weight on each, among controls and among the treated
}
transformed data {
  real unit = unit_for(information[1]);
  vector[N] share = weight / sum(weight);
  vector[N] weighted_y = weight .* y;
}
parameters {
  real score;
  real<offset=level_centre, multiplier=unit> level;
  vector<multiplier=unit>[P] b;
  // Variance = mean + mean^2 / shape. The bounds are far in the prior's tails. Beyond them, rounding gives the
  // likelihood false peaks that trap a chain.
  vector<lower=-10, upper=12>[2] log_shape;
  vector[2] free_sd;
  vector[S + C] group_score;
}
transformed parameters {
  vector[2] group_sd = positive_jacobian(free_sd);  // of strata and of clusters
  vector[2] log_mean = log(arm_means(effect_at(score, effects), level));
  vector[S + C] group_effect = group_effects_jacobian(
    group_score, group_sd, group_level[1] - group_x * b - group_treated * (log_mean[2] - log_mean[1]),
    information[1], S, home);
}
model {
  score ~ std_normal();
  level ~ normal(level_centre, 1);
  b ~ std_normal();
  log_shape ~ normal(1, 1.5);
  group_sd ~ std_normal();
  if (!prior_only) {
    vector[N] eta = x * b + group_effect[stratum];
    if (C > 1) eta += group_effect[cluster];
    vector[N] size_ = exp(eta);
    real log_average = log(dot_product(share, size_));
    real control = log_mean[1] - log_average;
    real treated = log_mean[2] - log_average;
    target += dot_product(weighted_y, eta)
              + spread_terms(size_[:N0], control, log_shape[1], weight[:N0], weighted_y[:N0], distinct, times[1])
              + spread_terms(size_[N0 + 1:], treated, log_shape[2], weight[N0 + 1:], weighted_y[N0 + 1:], distinct, times[2]);
    target += -student_t_lpdf(effect_at(score, effects) | pilot[1], pilot[2], pilot[3]);
  }
}
generated quantities {
  vector[2] intercept;
  real effect;                            // recomputed from the model's own predictions
  {
    real average = dot_product(share, exp(x * b + group_effect[stratum] + group_effect[cluster]));
    intercept = log_mean - log(average);
    effect = average * (exp(intercept[2]) - exp(intercept[1]));
  }
}
