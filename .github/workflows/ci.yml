name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The page tests would skip without it.
      - run: chromium --version
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq gcc-avr avr-libc
      - run: make test
      - run: make check-hvac

  lean:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: lean
          create-args: -c conda-forge lean4=4.33.0
      - run: echo "$MAMBA_ROOT_PREFIX/envs/lean/bin" >> "$GITHUB_PATH"
      - run: make lean .venv/.has-dev
      - run: .venv/bin/python -m pytest tests/derive/lean

  site:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - id: pages
        if: github.event_name == 'push'
        uses: actions/configure-pages@v5
      - run: make site
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
          REPO_URL: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
    permissions:
      contents: read
      pages: read

  publish:
    if: github.event_name == 'push'
    needs: [test, lean, site]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
