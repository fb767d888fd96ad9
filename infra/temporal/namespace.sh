#!/bin/sh
# Keeps finished builds' histories for 90 days. Fails while the server is starting, and Compose runs it again.
set -eu
temporal operator namespace update -n default --retention 2160h ||
  temporal operator namespace create -n default --retention 2160h
