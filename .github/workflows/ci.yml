name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tox:
    runs-on: ${{ matrix.system || 'ubuntu-24.04' }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", environments: "lint,types,audit"}
          - {python: "3.11", environments: py311}
          - {python: "3.12", environments: py312}
          - {python: "3.13", environments: py313}
          - {python: "3.14", environments: py314}
          - {python: "3.11", environments: lowest}
          - {python: "3.13", environments: portable, system: macos-15}
          - {python: "3.13", environments: portable, system: windows-2025}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python run.py test -e ${{ matrix.environments }}
