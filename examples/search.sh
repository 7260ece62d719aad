#!/usr/bin/env bash
# Lists the items of the collection "example" that are nearest to an image, with grpcurl.
# Usage: search.sh HOST:PORT IMAGE
set -euo pipefail

grpcurl -plaintext -d @ "$1" weft.v1.WeftService/Search <<EOF
{"collection": "example", "query": {"image": {"data": "$(base64 -w 0 <"$2")"}}, "k": 3}
EOF
