#!/bin/sh
# Writes .env for docker-compose.yml, with new random secrets.
set -eu
if [ -e .env ]; then
  echo '.env exists and holds the passwords of your data; edit it instead.' >&2
  exit 1
fi
secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
umask 077
cat > .env <<END
ANTHROPIC_API_KEY=
AUTOBUILD_TOKEN=$(secret)
POSTGRES_PASSWORD=$(secret)
S3_PASSWORD=$(secret)
END
echo 'Wrote .env. Put your ANTHROPIC_API_KEY in it, then run: docker compose up -d'
