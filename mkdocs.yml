site_name: bayesie
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: |
  *.py
  *.toml
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Start: [tutorial.md, scripts.md, install.md, stata-and-r.md]
  - Priors: [collect.md, beans.md, literature.md]
  - Trials: [data.md, trial.md, whole-trial.md, worked-examples.md, models.md, quantiles.md]
  - Decisions: [decide.md, plan.md, long-term.md, who-benefits.md]
  - Without randomisation: [observables.md, iv.md, did.md, interrupted-series.md, rd.md, graphs.md]
  - Reference: [study-file.md, api.md, output.md, methods.md, validation.md, architecture.md]
