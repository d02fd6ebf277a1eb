site:
  title: Lantern
  url: https://site.example/manual
  start_page: lantern::index.adoc
content:
  sources:
  - url: .
    branches: HEAD
    start_paths: [home, 'lantern/*', 'tools/*', '!lantern/withdrawn']
urls:
  html_extension_style: indexify
  latest_version_segment: stable
  latest_prerelease_version_segment: unstable
