// A count: negative binomial, with log(mean) = intercept[arm] + x'b + stratum effect + cluster effect, and
// its own dispersion in each arm. The effect is the average, over the rows, of the mean if treated less
// the mean if not.
functions {
  #include natural_units.stanfunctions
}
data {
  #include natural_units_data.stanblock
  vector[S] stratum_information;
  vector[C] cluster_information;
  array[N] int<lower=0> y;
}
transformed data {
  matrix[N0, P] x_control = x[:N0];
  matrix[N - N0, P] x_treated = x[N0 + 1:];
}
parameters {
  real score;
  real<offset=level_centre> level;
  vector[P] b;
  vector[2] log_shape;                    // variance = mean + mean^2 / shape
  vector<lower=0>[2] group_sd;            // of strata and of clusters
  vector[S] stratum_score;
  vector[C] cluster_score;
}
transformed parameters {
  vector[S] stratum_effect = (S > 1) * stratum_score .* effect_scale(group_sd[1], stratum_information);
  vector[C] cluster_effect = (C > 1) * cluster_score .* effect_scale(group_sd[2], cluster_information);
  vector[2] intercept = log(arm_means(effect_at(score, effects), level))
                        - log_sum_exp(x * b + stratum_effect[stratum] + cluster_effect[cluster]) + log(N);
}
model {
  score ~ std_normal();
  level ~ normal(level_centre, 1);
  b ~ std_normal();
  log_shape ~ normal(1, 1.5);
  group_sd ~ std_normal();
  stratum_score ~ group_scores(group_sd[1], stratum_information);
  cluster_score ~ group_scores(group_sd[2], cluster_information);
  if (!prior_only) {
    vector[N] groups = stratum_effect[stratum] + cluster_effect[cluster];
    y[:N0] ~ neg_binomial_2_log_glm(x_control, intercept[1] + groups[:N0], b, exp(log_shape[1]));
    y[N0 + 1:] ~ neg_binomial_2_log_glm(x_treated, intercept[2] + groups[N0 + 1:], b, exp(log_shape[2]));
    target += -student_t_lpdf(effect_at(score, effects) | pilot[1], pilot[2], pilot[3]);
  }
}
generated quantities {
  // Recomputed from the model's own predictions.
  real effect = mean(exp(x * b + stratum_effect[stratum] + cluster_effect[cluster])) * (exp(intercept[2]) - exp(intercept[1]));
}
