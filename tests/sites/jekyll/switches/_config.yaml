source: site
future: true
unpublished: true
markdown_ext: md,text
permalink: /blog/:short_year/:i_month/:slug
collections: [notes]
defaults:
  - values: {layout: default}
