// Money with many zeros and a long tail, in two parts: whether there is any (logistic), and how much
// (lognormal, with its own spread in each arm). Each part has its own intercepts, coefficients, and stratum
// and cluster effects. The effect is the average, over the rows, of the expected amount if treated less that
// if not. Each row's log likelihood, and its part in that average, count by its sampling weight.
functions {
  #include natural_units.stanfunctions

  real weighted_normal(vector residual, real log_sigma, data vector weight) {
    return -sum(weight) * log_sigma - dot_product(weight, square(residual)) * exp(-2 * log_sigma) / 2;
  }
}
data {
  #include natural_units_data.stanblock
  vector<lower=0, upper=1>[N] none;       // 1 where the amount is zero
  vector<lower=0>[N] weight;
  int<lower=0> M, M0;                     // positive rows, of which the first M0 are controls
  array[M] int<lower=1, upper=N> positive;
  vector[M] log_amount;
  real any_centre;                        // the log odds of a positive amount, overall
  real<lower=0> log_sd;                   // the SD of log amounts, overall
}
transformed data {
  real unit_whether = unit_for(information[1]);
  real unit_amount = unit_for(information[2]);
  vector[N] share = weight / sum(weight);
  vector[N] weighted_none = weight .* none;
  vector[M] amount_weight = weight[positive];
  vector[S + C] group_share = rep_vector(0, S + C);
  for (i in 1:N) {
    group_share[stratum[i]] += share[i];
    group_share[cluster[i]] += share[i];
  }
}
parameters {
  real score;
  real<offset=level_centre, multiplier=unit_amount> level;
  vector<offset=any_centre, multiplier=unit_whether>[2] any_level;  // the average row's log odds: control, treated
  vector<offset=log(log_sd), multiplier=unit_whether>[2] log_sigma;
  vector<multiplier=unit_whether>[P] b_whether;
  vector<multiplier=unit_amount>[P] b_amount;
  vector[2] free_sd_whether, free_sd_amount;
  vector[S + C] group_score_whether, group_score_amount;
}
transformed parameters {
  vector[2] group_sd_whether = positive_jacobian(free_sd_whether);  // of strata and of clusters
  vector[2] group_sd_amount = positive_jacobian(free_sd_amount);
  // The log of each arm's mean, less what its spread adds to it.
  vector[2] log_typical = log(arm_means(effect_at(score, effects), level)) - exp(2 * log_sigma) / 2;
  vector[S + C] group_effect_whether = group_effects_jacobian(
    group_score_whether, group_sd_whether,
    group_level[1] - group_x * b_whether - group_treated * (any_level[2] - any_level[1]), information[1], S, home);
  vector[S + C] group_effect_amount = group_effects_jacobian(
    group_score_amount, group_sd_amount,
    group_level[2] - group_x * b_amount - group_treated * dot_product([-1, 1], log_typical - log_inv_logit(any_level)),
    information[2], S, home);
  vector[2] any_intercept = any_level - dot_product(group_share, group_effect_whether);
}
model {
  score ~ std_normal();
  level ~ normal(level_centre, 1);
  any_intercept ~ normal(any_centre, 2);  // a shift of any_level, so it needs no Jacobian
  log_sigma ~ normal(log(log_sd), 0.5);
  b_whether ~ normal(0, 2);
  b_amount ~ normal(0, log_sd);
  group_sd_whether ~ normal(0, 1.5);
  group_sd_amount ~ normal(0, log_sd);
  if (!prior_only) {
    vector[N] whether = x * b_whether + group_effect_whether[stratum];
    vector[N] amount = x * b_amount + group_effect_amount[stratum];
    if (C > 1) {
      whether += group_effect_whether[cluster];
      amount += group_effect_amount[cluster];
    }
    vector[N] odds_against = exp(-whether);
    vector[N] size_ = share .* exp(amount);
    vector[N] if_control = inv(1 + exp(-any_intercept[1]) * odds_against);
    vector[N] if_treated = inv(1 + exp(-any_intercept[2]) * odds_against);
    vector[2] intercept = log_typical - log([dot_product(if_control, size_), dot_product(if_treated, size_)]');
    // The Bernoulli likelihood, written out to reuse the chances.
    target += dot_product(weight[:N0], log(if_control[:N0])) + dot_product(weight[N0 + 1:], log(if_treated[N0 + 1:]))
              - dot_product(weighted_none, whether)
              - any_intercept[1] * sum(weighted_none[:N0]) - any_intercept[2] * sum(weighted_none[N0 + 1:]);
    target += weighted_normal(log_amount[:M0] - intercept[1] - amount[positive[:M0]], log_sigma[1], amount_weight[:M0]);
    target += weighted_normal(log_amount[M0 + 1:] - intercept[2] - amount[positive[M0 + 1:]], log_sigma[2],
                              amount_weight[M0 + 1:]);
    target += -student_t_lpdf(effect_at(score, effects) | pilot[1], pilot[2], pilot[3]);
  }
}
generated quantities {
  vector[2] intercept = log_typical;
  real effect;                            // recomputed from the model's own predictions
  real effect_on_any;
  real from_whether;                      // the part of the effect due to more rows having any, at control amounts
  {
    vector[N] whether = x * b_whether + group_effect_whether[stratum] + group_effect_whether[cluster];
    vector[N] size_ = exp(x * b_amount + group_effect_amount[stratum] + group_effect_amount[cluster]);
    array[2] vector[N] chance, expected;
    for (arm in 1:2) {
      chance[arm] = inv_logit(any_intercept[arm] + whether);
      intercept[arm] -= log(dot_product(share, chance[arm] .* size_));
      expected[arm] = size_ * exp(intercept[arm] + exp(2 * log_sigma[arm]) / 2);
    }
    effect = dot_product(share, chance[2] .* expected[2] - chance[1] .* expected[1]);
    effect_on_any = dot_product(share, chance[2] - chance[1]);
    from_whether = dot_product(share, (chance[2] - chance[1]) .* expected[1]);
  }
}
