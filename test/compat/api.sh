#!/bin/bash
# Fails if a Go program that was written against 9ba040c would no longer compile. It needs apidiff on PATH.
# api.export is what `apidiff -m -w` wrote of that commit's analyze, collector, recording and sampler, with all below them.
set -euo pipefail
cd "$(dirname "$0")/../.."
broken=$(apidiff -m -incompatible test/compat/testdata/api.export lull 2> >(grep -v '^Ignoring internal package' >&2))
[[ -z $broken ]] || { echo "$broken" && false; }
