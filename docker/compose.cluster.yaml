# Two replicas over sharded PostgreSQL. Keep both values, as each later start needs them:
#   export WEFT_PASSWORD=$(openssl rand -hex 32) WEFT_TOKEN=$(openssl rand -hex 32)
#   docker compose -f docker/compose.cluster.yaml up -d
#   weft --server 127.0.0.1:50051,127.0.0.1:50052 --token-file <(echo "$WEFT_TOKEN") collections
name: weft-cluster

x-postgres: &postgres
  image: pgvector/pgvector:pg17
  environment:
    POSTGRES_USER: weft
    POSTGRES_PASSWORD: ${WEFT_PASSWORD:?set it to a random password}
  shm_size: 1gb
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, weft]
    interval: 2s
    retries: 60
  restart: unless-stopped

x-weft: &weft
  build:
    context: ..
    dockerfile: docker/Dockerfile
  image: weft
  environment:
    WEFT_STORE: postgresql://weft:${WEFT_PASSWORD}@coordinator/weft
    WEFT_SHARD: >-
      postgresql://weft:${WEFT_PASSWORD}@shard-0/weft
      postgresql://weft:${WEFT_PASSWORD}@shard-1/weft
    WEFT_TOKEN_FILE: /run/secrets/token
    # Only this machine reaches the ports below. Use TLS before publishing them more widely.
    WEFT_ALLOW_CLEARTEXT: "1"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *weft
  secrets: [token]
  depends_on:
    set-up: {condition: service_completed_successfully}
  restart: unless-stopped

services:
  coordinator: {<<: *postgres, volumes: ["coordinator:/var/lib/postgresql/data"]}
  shard-0: {<<: *postgres, volumes: ["shard-0:/var/lib/postgresql/data"]}
  shard-1: {<<: *postgres, volumes: ["shard-1:/var/lib/postgresql/data"]}
  set-up:
    <<: *weft
    command: [weftd, --set-up]
    depends_on:
      coordinator: {condition: service_healthy}
      shard-0: {condition: service_healthy}
      shard-1: {condition: service_healthy}
  replica-0: {<<: *replica, ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]}
  replica-1: {<<: *replica, ports: ["127.0.0.1:50052:50051"]}

secrets:
  token: {environment: WEFT_TOKEN}

volumes: {coordinator: {}, shard-0: {}, shard-1: {}}
