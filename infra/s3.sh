#!/bin/sh
# Runs SeaweedFS with one bucket. Its keys come from the AWS variables; further arguments go to `weed server`.
set -eu
ready="${TMPDIR:-/tmp}/bucket-ready"
master_port="${MASTER_PORT:-9333}"
rm -f "$ready"

(
  shell() { echo "$1" | weed shell -master="127.0.0.1:$master_port" 2>/dev/null; }
  until shell s3.bucket.list | grep -qw autobuild; do
    shell 's3.bucket.create -name autobuild' || sleep 1
  done
  touch "$ready"
) &

# Only the S3 port asks for a password, so every other stays on loopback.
exec weed server -dir="${DATA:-/data}" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.port="$master_port" -master.peers=none \
  -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0 "$@"
