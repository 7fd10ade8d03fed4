# Copy this to .github/workflows/ in the repository of your method. docs/guides/ci-guide.md of millbench explains the rest.
# It expects requirements.txt (with millbench pinned), constraints.txt (of that millbench), suite.toml (which names
# your method) and a run in baseline/.
name: millbench

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: millbench-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  score:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: |
            requirements.txt
            constraints.txt
      # PyPI's torch would bring 4 GB of CUDA. Its own libraries come from PyPI in the second step.
      - name: Install
        run: |
          python -m pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
          python -m pip install --constraint constraints.txt --requirement requirements.txt

      # millbench checks each entry against its sources, so an old cache is safe to start from.
      - uses: actions/cache@v5
        with:
          path: ~/.cache/millbench
          key: millbench-${{ hashFiles('requirements.txt', 'constraints.txt', 'suite.toml') }}-${{ github.sha }}
          restore-keys: millbench-${{ hashFiles('requirements.txt', 'constraints.txt', 'suite.toml') }}-

      - name: Run
        run: millbench run suite.toml --out millbench-out
      - name: Compare with the baseline
        if: ${{ !cancelled() && hashFiles('millbench-out/scorecard.json') != '' }}
        run: millbench compare baseline millbench-out --margin 0.01 --out millbench-out

      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          for page in millbench-out/comparison.md millbench-out/summary.md; do
            if [ -f "$page" ]; then { cat "$page"; echo; } >> "$GITHUB_STEP_SUMMARY"; fi
          done
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: millbench-out
          path: millbench-out

      # Tracebacks and the table of cases stay off the public site.
      - name: Gather the site
        if: github.event_name == 'push'
        run: |
          mkdir site
          cp millbench-out/report.html site/index.html
          cp millbench-out/badge.svg millbench-out/scorecard.json site/
      - uses: actions/upload-pages-artifact@v5
        if: github.event_name == 'push'
        with:
          path: site

  publish:
    if: github.event_name == 'push'
    needs: score
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
