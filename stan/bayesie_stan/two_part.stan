// Money with many zeros and a long tail, in two parts: whether there is any (logistic), and how much
// (lognormal, with its own spread in each arm). Each part has its own intercepts, coefficients, and stratum
// and cluster effects: index 1 is "whether" and 2 is "how much". The effect is the average, over the rows,
// of the expected amount if treated less that if not.
functions {
  #include natural_units.stanfunctions
}
data {
  #include natural_units_data.stanblock
  array[2] vector[S] stratum_information;
  array[2] vector[C] cluster_information;
  array[N] int<lower=0, upper=1> any;
  int<lower=0> M, M0;                     // positive rows, of which the first M0 are controls
  array[M] int<lower=1, upper=N> positive;
  vector[M] log_amount;
  real any_centre;                        // the log odds of a positive amount, overall
  real<lower=0> log_sd;                   // the SD of log amounts, overall
}
parameters {
  real score;
  real<offset=level_centre> level;
  vector[2] any_intercept;                // control, treated
  vector[2] log_sigma;
  array[2] vector[P] b;
  array[2] vector<lower=0>[2] group_sd;   // of strata and of clusters
  array[2] vector[S] stratum_score;
  array[2] vector[C] cluster_score;
}
transformed parameters {
  array[2] vector[S] stratum_effect;
  array[2] vector[C] cluster_effect;
  for (part in 1:2) {
    stratum_effect[part] = (S > 1) * stratum_score[part] .* effect_scale(group_sd[part, 1], stratum_information[part]);
    cluster_effect[part] = (C > 1) * cluster_score[part] .* effect_scale(group_sd[part, 2], cluster_information[part]);
  }
}
model {
  real effect = effect_at(score, effects);
  score ~ std_normal();
  level ~ normal(level_centre, 1);
  any_intercept ~ normal(any_centre, 2);
  log_sigma ~ normal(log(log_sd), 0.5);
  b[1] ~ normal(0, 2);
  b[2] ~ normal(0, log_sd);
  group_sd[1] ~ normal(0, 1.5);
  group_sd[2] ~ normal(0, log_sd);
  for (part in 1:2) {
    stratum_score[part] ~ group_scores(group_sd[part, 1], stratum_information[part]);
    cluster_score[part] ~ group_scores(group_sd[part, 2], cluster_information[part]);
  }
  if (!prior_only) {
    vector[N] whether = x * b[1] + stratum_effect[1][stratum] + cluster_effect[1][cluster];
    vector[N] amount = x * b[2] + stratum_effect[2][stratum] + cluster_effect[2][cluster];
    vector[N] size_ = exp(amount);
    vector[2] intercept = log(N * arm_means(effect, level)) - exp(2 * log_sigma) / 2;
    for (arm in 1:2) intercept[arm] -= log(dot_product(inv_logit(any_intercept[arm] + whether), size_));
    any[:N0] ~ bernoulli_logit(any_intercept[1] + whether[:N0]);
    any[N0 + 1:] ~ bernoulli_logit(any_intercept[2] + whether[N0 + 1:]);
    log_amount[:M0] ~ normal(intercept[1] + amount[positive[:M0]], exp(log_sigma[1]));
    log_amount[M0 + 1:] ~ normal(intercept[2] + amount[positive[M0 + 1:]], exp(log_sigma[2]));
    target += -student_t_lpdf(effect | pilot[1], pilot[2], pilot[3]);
  }
}
generated quantities {
  vector[2] intercept = log(arm_means(effect_at(score, effects), level)) - exp(2 * log_sigma) / 2;
  real effect;                            // recomputed from the model's own predictions
  real effect_on_any;
  real from_whether;                      // the part of the effect due to more rows having any, at control amounts
  {
    vector[N] whether = x * b[1] + stratum_effect[1][stratum] + cluster_effect[1][cluster];
    vector[N] size_ = exp(x * b[2] + stratum_effect[2][stratum] + cluster_effect[2][cluster]);
    array[2] vector[N] chance, expected;
    for (arm in 1:2) {
      chance[arm] = inv_logit(any_intercept[arm] + whether);
      intercept[arm] -= log(mean(chance[arm] .* size_));
      expected[arm] = size_ * exp(intercept[arm] + exp(2 * log_sigma[arm]) / 2);
    }
    effect = mean(chance[2] .* expected[2] - chance[1] .* expected[1]);
    effect_on_any = mean(chance[2] - chance[1]);
    from_whether = mean((chance[2] - chance[1]) .* expected[1]);
  }
}
