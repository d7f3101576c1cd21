// A 0/1 outcome: logit(chance) = intercept[arm] + x'b + stratum effect + cluster effect.
// The effect is the average, over the rows, of the chance if treated less the chance if not.
// Rows that are alike arrive as one, with the sampling weight of their trials and of their failures.
functions {
  #include natural_units.stanfunctions

  // The two chances with this difference and this mean log odds (Richardson, Robins and Wang 2017).
  vector arm_chances(real effect, real level) {
    real product = exp(2 * level);
    real b = effect + product * (2 - effect);
    real control = 2 * product * (1 - effect) / (b + sqrt(square(b) + 4 * (1 - product) * product * (1 - effect)));
    return [control, control + effect]';
  }

  // The intercept at which the average chance is `goal`, by Halley's method from a probit approximation.
  // `odds_against` is exp(-eta). The error left by a step below 0.05 is about 1e-5. The chances' third moment only
  // shapes the step, so it is that of a beta distribution with their first two.
  real intercept_for(real goal, vector odds_against, real eta_mean, real eta_variance, data vector root_share) {
    real intercept = logit(goal) * sqrt(1 + 0.346 * eta_variance) - eta_mean;
    real step_ = 1;
    int steps = 0;
    while (abs(step_) > 0.05 && steps < 100) {
      vector[rows(root_share)] scaled = root_share ./ (1 + exp(-intercept) * odds_against);
      real first = dot_product(root_share, scaled);
      real second = dot_self(scaled);
      real slope = first - second;
      real variance_ = second - square(first);
      real third = second * (first * slope + 2 * variance_) / (slope + 2 * variance_);
      real bend = first - 3 * second + 2 * third;
      real newton = (goal - first) / slope;
      step_ = fmin(fmax(newton / fmax(1 + newton * bend / (2 * slope), 0.5), -2), 2);
      intercept += step_;
      steps += 1;
    }
    return intercept;
  }
}
data {
  #include natural_units_data.stanblock
  vector<lower=0>[N] trials, failures;
}
transformed data {
  real unit = unit_for(information[1]);
  vector[N] share = trials / sum(trials);
  vector[N] root_share = sqrt(share);
  vector[N0] control_trials = trials[:N0];
  vector[N - N0] treated_trials = trials[N0 + 1:];
  vector[2] failed = [sum(failures[:N0]), sum(failures[N0 + 1:])]';
}
parameters {
  real score;
  real<offset=level_centre, multiplier=unit> level;
  vector<multiplier=unit>[P] b;
  vector[2] free_sd;
  vector[S + C] group_score;
}
transformed parameters {
  vector[2] group_sd = positive_jacobian(free_sd);  // of strata and of clusters
  vector[2] chance = arm_chances(effect_at(score, effects), level);
  vector[S + C] group_effect = group_effects_jacobian(
    group_score, group_sd, group_level[1] - group_x * b - group_treated * (logit(chance[2]) - logit(chance[1])),
    information[1], S, home);
}
model {
  score ~ std_normal();
  level ~ normal(level_centre, 2);
  b ~ normal(0, 2);
  group_sd ~ normal(0, 1.5);
  if (!prior_only) {
    vector[S + C] group_against = -group_effect;
    vector[N] against = x * -b + group_against[stratum];
    if (C > 1) against += group_against[cluster];
    vector[N] odds_against = exp(against);
    real centre = -dot_product(share, against);
    real spread = dot_self(root_share .* against) - square(centre);
    real control = intercept_for(chance[1], odds_against, centre, spread, root_share);
    real treated = intercept_for(chance[2], odds_against, centre, spread, root_share);
    // The binomial likelihood, written out to reuse the odds.
    target += -dot_product(control_trials, log(1 + exp(-control) * odds_against[:N0]))
              - dot_product(treated_trials, log(1 + exp(-treated) * odds_against[N0 + 1:]))
              + dot_product(failures, against) - control * failed[1] - treated * failed[2];
    target += -student_t_lpdf(chance[2] - chance[1] | pilot[1], pilot[2], pilot[3]);
  }
}
generated quantities {
  vector[2] intercept;
  real effect;                            // recomputed from the model's own predictions
  {
    vector[N] eta = x * b + group_effect[stratum] + group_effect[cluster];
    real centre = dot_product(share, eta);
    real spread = dot_product(share, square(eta - centre));
    vector[N] odds_against = exp(-eta);
    for (arm in 1:2) intercept[arm] = intercept_for(chance[arm], odds_against, centre, spread, root_share);
    vector[2] odds = exp(intercept);
    effect = dot_product(share, odds[2] ./ (odds[2] + odds_against) - odds[1] ./ (odds[1] + odds_against));
  }
}
