kramdown:
  input: kramdown
defaults:
  - values: {layout: default}
