title: Lantern
url: https://example.com
theme: minima
defaults:
  - values: {layout: page}
