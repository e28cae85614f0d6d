# Untested: no Docker engine was available to run it. See docs/deploy.md.
x-reeve: &reeve
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    postgres:
      condition: service_healthy
  # The sandbox makes namespaces and mounts /proc, which Docker's defaults forbid.
  security_opt:
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined
  environment:
    REEVE_DATABASE_URL: postgres://reeve:${POSTGRES_PASSWORD:?Make one with openssl rand -hex 32}@postgres/reeve
    REEVE_SECRET: ${REEVE_SECRET:?Make one with openssl rand -hex 32}
    REEVE_DISPATCH: queue
    REEVE_MODEL: ${REEVE_MODEL:?Name a model as provider/id}
    REEVE_MODEL_KEY: ${REEVE_MODEL_KEY:-}
    REEVE_MODEL_URL: ${REEVE_MODEL_URL:-}

services:
  server:
    <<: *reeve
    command: [serve, --host, 0.0.0.0, --public-url, "${REEVE_PUBLIC_URL:-http://127.0.0.1:7338}"]
    ports: ["127.0.0.1:7338:7338"]
    volumes: ["server:/data"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7338/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
      interval: 10s

  worker:
    <<: *reeve
    command: [worker]
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: reeve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Make one with openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, reeve]
      interval: 5s

volumes:
  server:
  postgres:
