# autobuild for a team, on one host. docs/operations.md has the steps and says what has been tested.
name: autobuild

x-autobuild: &autobuild
  build: { context: ., dockerfile: infra/Dockerfile }
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  # All that bubblewrap needs: user namespaces, and mounting a /proc of its own. The API needs it for previews.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined, 'no-new-privileges:true']
  depends_on:
    temporal-namespace: { condition: service_completed_successfully }
    s3: { condition: service_healthy }

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: autobuild
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?run infra/make-env.sh first}

x-settings: &settings
  <<: *s3-keys
  TEMPORAL_ADDRESS: temporal:7233
  AUTOBUILD_STORE: s3://autobuild/store
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_REGION: us-east-1
  AUTOBUILD_URL: ${AUTOBUILD_URL:-http://localhost:8420}
  AUTOBUILD_WEBHOOK_URL: ${AUTOBUILD_WEBHOOK_URL:-}
  AUTOBUILD_WEBHOOK_SECRET: ${AUTOBUILD_WEBHOOK_SECRET:-}

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.30.1
  restart: on-failure
  volumes: ['./infra/temporal:/infra:ro']

services:
  api:
    <<: *autobuild
    command: [serve, --no-worker]
    environment:
      <<: *settings
      AUTOBUILD_HOST: 0.0.0.0
      AUTOBUILD_TOKEN: ${AUTOBUILD_TOKEN:?run infra/make-env.sh first}
      AUTOBUILD_TEAM_TOKENS: ${AUTOBUILD_TEAM_TOKENS:-}
      AUTOBUILD_ALLOWED_HOSTS: ${AUTOBUILD_ALLOWED_HOSTS:-}
      AUTOBUILD_PREVIEW_URL: ${AUTOBUILD_PREVIEW_URL:-}
    ports: ['127.0.0.1:8420:8420', '127.0.0.1:8421:8421']
    healthcheck:
      test: [CMD, curl, -fsS, 'http://127.0.0.1:8420/readyz']
      interval: 10s
      start_period: 30s

  worker:
    <<: *autobuild
    command: [worker]
    environment:
      <<: *settings
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?put your key in .env}
      ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
      AUTOBUILD_AGENT_SLOTS: ${AUTOBUILD_AGENT_SLOTS:-}
      AUTOBUILD_EVALUATION_SLOTS: ${AUTOBUILD_EVALUATION_SLOTS:-}
    deploy: { replicas: '${WORKERS:-2}' }
    pids_limit: 16384
    # A worker that is told to stop finishes its model calls first, for five minutes at most.
    stop_grace_period: 5m30s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    user: '1000'
    cap_drop: [ALL]
    entrypoint: [sh, /infra/s3.sh]
    environment: *s3-keys
    volumes: ['store:/data', './infra/s3.sh:/infra/s3.sh:ro']
    healthcheck:
      test: [CMD, test, -f, /tmp/bucket-ready]
      interval: 2s
      start_period: 2m

  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:?run infra/make-env.sh first}
    volumes: ['database:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]
      interval: 2s
      start_period: 1m

  temporal-schema:
    <<: *temporal-tools
    entrypoint: [sh, /infra/schema.sh]
    environment: { SQL_PASSWORD: *database-password }
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /infra/dynamic-config.yaml
    volumes: ['./infra/temporal:/infra:ro']
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    <<: *temporal-tools
    entrypoint: [sh, /infra/namespace.sh]
    environment: { TEMPORAL_ADDRESS: 'temporal:7233' }
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment: { TEMPORAL_ADDRESS: 'temporal:7233' }
    ports: ['127.0.0.1:8233:8080']
    depends_on: [temporal]

volumes:
  database:
  store:
