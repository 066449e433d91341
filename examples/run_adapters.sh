#!/usr/bin/env bash
# Runs the core suite through three real adapters. It needs refsvm, a python with scikit-learn,
# svm-train (Debian's libsvm-tools) and npm on the PATH.
set -euo pipefail
cd "$(dirname "$0")"

echo "scikit-learn"
refsvm conform -- python sklearn_adapter.py

echo "svm-train"
refsvm conform -- python libsvm_adapter.py

# ml-svm has real faults, which docs/scoreboard.md shows. The baseline excuses those and no others.
echo "ml-svm"
(cd ml-svm && npm install --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error)
refsvm conform --baseline ml-svm/baseline.json -- node ml-svm/adapter.js
