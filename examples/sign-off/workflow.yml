# A GitHub Actions workflow for an MCP server's repository. Copy it to .github/workflows.
#
# Variable: SCOPEWELL_ARCHIVE, the URL of an archive that `scripts/release` built.
# Secret: SCOPEWELL_SIGNING_SECRET, the text of a data folder's secret.key. Keep it in an environment named sign-off, which
# only your main branch may use, and which needs the approval of those who may sign.
name: Verify and sign off

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    environment: ${{ github.event_name == 'workflow_dispatch' && 'sign-off' || '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Install Scopewell and the server's dependencies
        env:
          ARCHIVE: ${{ vars.SCOPEWELL_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "$ARCHIVE" | tar --extract --gzip --strip-components 1 --directory "$RUNNER_TEMP"
          python3 -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install fastmcp==4.2.12
          printf '%s\n' "$RUNNER_TEMP" "$RUNNER_TEMP/python/bin" >> "$GITHUB_PATH"
          echo "SCOPEWELL_DATA=$RUNNER_TEMP/data" >> "$GITHUB_ENV"

      # A pull request's evidence is signed with a key that is thrown away.
      - name: Restore the signing secret
        if: github.event_name == 'workflow_dispatch'
        env:
          SECRET: ${{ secrets.SCOPEWELL_SIGNING_SECRET }}
        run: |
          umask 077
          mkdir "$SCOPEWELL_DATA"
          printenv SECRET > "$SCOPEWELL_DATA/secret.key"

      - name: Review and verify
        run: ./check

      - name: Sign off, in the name of whoever started this run
        if: github.event_name == 'workflow_dispatch'
        run: scopewell sign-off --lock tickets.lock.json --evidence evidence --authority authority.toml --reviewer "$GITHUB_ACTOR" --decision approve

      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: evidence
          path: |
            evidence
            sign-off.html
