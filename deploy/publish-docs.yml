# A GitHub Actions workflow for a documentation repository. Copy it to .github/workflows.
#
# Variables: SCOPEWELL_SERVER (the server's URL), SCOPEWELL_ARCHIVE (the URL of a release archive) and
# SCOPEWELL_VISIBILITY (members, mixed or public, as an admin published the project; every publish sets it anew).
# Secret: SCOPEWELL_KEY, from `scopewell key create --user docs-ci --role author --project handbook --tool list_projects`.
name: Publish the documentation

on:
  pull_request:
  push:
    branches: [main]
  # A strict publish stops when pages gain readers. Read what it lists, then run it by hand with this box ticked.
  workflow_dispatch:
    inputs:
      widen:
        description: Let pages gain readers
        type: boolean

permissions:
  contents: read

env:
  VISIBILITY: ${{ vars.SCOPEWELL_VISIBILITY }}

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
        run: scopewell publish . --project handbook --visibility "$VISIBILITY" --strict --dry-run

      # On a disposable server. With `--plan verify.toml` they test your own.
      - name: Run the release gates
        run: scopewell verify --out "$RUNNER_TEMP/evidence"

      - name: Publish
        if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
        env:
          SCOPEWELL_SERVER: ${{ vars.SCOPEWELL_SERVER }}
          SCOPEWELL_KEY: ${{ secrets.SCOPEWELL_KEY }}
        run: scopewell publish . --project handbook --visibility "$VISIBILITY" --commit "$GITHUB_SHA" --strict ${{ inputs.widen && '--widen' || '' }}

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evidence
          path: ${{ runner.temp }}/evidence
