#!/usr/bin/env bash
# Runs the core suite through four real adapters. It needs refsvm, a python with scikit-learn, npm,
# and Debian's g++, libsvm-tools, libsvm-dev and nlohmann-json3-dev.
set -euo pipefail
cd "$(dirname "$0")"

echo "scikit-learn"
refsvm conform -- python sklearn_adapter.py

echo "svm-train"
refsvm conform -- python libsvm_adapter.py

echo "LIBSVM from C++"
built=$(mktemp -d)
trap 'rm -r "$built"' EXIT
c++ -std=c++17 -Wall -Wextra -Werror -o "$built/adapter" libsvm_adapter.cpp -lsvm
refsvm conform -- "$built/adapter"

# ml-svm has real faults, which docs/scoreboard.md shows. The baseline excuses those and no others.
echo "ml-svm"
(cd ml-svm && npm install --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error)
refsvm conform --baseline ml-svm/baseline.json -- node ml-svm/adapter.js
