# A GitHub Actions workflow for a documentation repository. Copy it to .github/workflows.
#
# Variables: SCOPEWELL_SERVER (the server's URL) and SCOPEWELL_ARCHIVE (the URL of a release archive).
# Secret: SCOPEWELL_KEY, from `scopewell key create --user docs-ci --role author --project handbook --tool list_projects`.
name: Publish the documentation

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: publish-${{ github.ref }}

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install Scopewell
        env:
          ARCHIVE: ${{ vars.SCOPEWELL_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "$ARCHIVE" | tar --extract --gzip --strip-components 1 --directory "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"

      - name: Show what would be published
        run: scopewell publish . --project handbook --dry-run

      # On a disposable server. With `--plan verify.toml` they test your own.
      - name: Run the release gates
        run: scopewell verify --out "$RUNNER_TEMP/evidence"

      - name: Publish
        if: github.event_name == 'push'
        env:
          SCOPEWELL_SERVER: ${{ vars.SCOPEWELL_SERVER }}
          SCOPEWELL_KEY: ${{ secrets.SCOPEWELL_KEY }}
        run: scopewell publish . --project handbook

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evidence
          path: ${{ runner.temp }}/evidence
