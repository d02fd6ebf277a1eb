baseurl: /manual
defaults:
  - values: {layout: default}
  - scope: {path: flat}
    values: {permalink: "/f/:basename/"}
