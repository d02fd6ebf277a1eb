baseURL: https://example.com/
cascade:
  - build: {render: never}
    target: {path: "/staff/**"}
  - draft: true
    target: {path: "{/plans,/plans/*}", kind: page}
  - draft: true
    target: {path: "/preview/**", environment: production}
  - draft: true
    target: {path: "/live/**", environment: development}
