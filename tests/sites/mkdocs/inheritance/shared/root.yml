site_url: https://example.com/base/
draft_docs: |
  draft.md
