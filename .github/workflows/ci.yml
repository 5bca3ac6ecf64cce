name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The README's commands, on a system that has nothing else installed.
  debian:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./run mnist
      - run: ./run test
      - run: ./run package
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build/packages/*.deb
            build/packages/*.tar.gz

  # Warnings as errors, and lint.
  strict:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates pipx
      - run: pipx install ruff && pipx install mypy && echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - run: bash .ci/run
