# Copy this to .github/workflows/, and nightly.toml to the root of your repository. Then set the
# repository variable REVIZOR_RTL to what pip should install: a wheel's path, or git+URL@COMMIT.
name: revizor

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: revizor

jobs:
  hunt:
    runs-on: ubuntu-24.04
    timeout-minutes: 90 # the matrix's budget, and some to spare
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install
        env:
          REQUIREMENT: ${{ vars.REVIZOR_RTL }}
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends g++ make python3-venv
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install "${REQUIREMENT:?set the variable REVIZOR_RTL}"
          "$RUNNER_TEMP/venv/bin/revizor" setup --without-boogie --without-afl
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"
      - name: Fetch the last night's corpus
        uses: actions/cache/restore@v4
        with:
          path: |
            revizor-nightly/corpus
            revizor-nightly/queues
          key: revizor-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: revizor-
      - run: revizor nightly nightly.toml
      - name: Keep this night's, also if it failed
        if: always()
        uses: actions/cache/save@v4
        with:
          path: |
            revizor-nightly/corpus
            revizor-nightly/queues
          key: revizor-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        run: cat revizor-nightly/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: revizor
          path: revizor-nightly/latest
