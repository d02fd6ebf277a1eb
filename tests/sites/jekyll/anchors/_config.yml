defaults:
  - values: {layout: default}
