# Copy this to .github/workflows/conformance.yml, and adapt the marked lines.
name: SVM conformance

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  conform:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # Adapt: where pip finds refsvm. Pin one version, since a later one may add cases.
      REFSVM: ./vendor/refsvm
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$REFSVM"
      # Adapt: build your trainer, and name your adapter.
      - run: pip install scikit-learn
      - run: refsvm conform --junit conformance.xml -- python examples/sklearn_adapter.py
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: conformance
          path: conformance.xml
