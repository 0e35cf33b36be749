# Rankbook on one Docker host. Secrets and settings go in .env: see docs/deployment.md.
name: rankbook

x-rankbook: &rankbook
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    SECRET_KEY: ${SECRET_KEY:?set it in .env}
    ALLOWED_HOSTS: ${ALLOWED_HOSTS:?set your host name in .env}
    DATABASE_URL: postgresql://rankbook:${POSTGRES_PASSWORD:?set it in .env}@${POSTGRES_HOST:-postgres}:5432/rankbook
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    RANKBOOK_LOG_FORMAT: ${RANKBOOK_LOG_FORMAT:-json}
  volumes:
    - home:/var/lib/rankbook
  depends_on:
    migrate: { condition: service_completed_successfully }
    distribute: { condition: service_completed_successfully, required: false }
    redis: { condition: service_healthy }

x-checked: &checked
  interval: 30s
  timeout: 20s
  start_period: 60s

# A server of the profile `citus`: see docs/citus.md.
x-citus: &citus
  profiles: [citus]
  image: citusdata/citus:13.2.0
  restart: unless-stopped
  command:
    - postgres
    - --shared_buffers=${POSTGRES_SHARED_BUFFERS:-512MB}
    - --max_connections=200
    - --max_locks_per_transaction=1024
    - --max_wal_size=4GB
    - --checkpoint_timeout=15min
    - --random_page_cost=1.1
    - --jit=off
    - --wal_level=logical
    - --citus.recover_2pc_interval=1s
    - --citus.enable_statistics_collection=off
  environment:
    POSTGRES_USER: rankbook
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # The servers log in to each other with this.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  shm_size: 1g
  stop_grace_period: 1m
  healthcheck:
    test: [CMD, pg_isready, --host=127.0.0.1, --username=rankbook]
    interval: 5s
    start_period: 5m

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    command:
      - postgres
      - --shared_buffers=${POSTGRES_SHARED_BUFFERS:-512MB}
      - --max_connections=200
      - --max_locks_per_transaction=256
      - --max_wal_size=4GB
      - --checkpoint_timeout=15min
      - --random_page_cost=1.1
      - --jit=off
    environment:
      POSTGRES_USER: rankbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 1g
    stop_grace_period: 1m
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: while the image sets up a new database, a server that will stop again answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rankbook]
      interval: 5s
      start_period: 5m

  redis:
    image: redis:8
    restart: unless-stopped
    # All of it can be rebuilt, so it saves only when it stops.
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
      - --maxmemory-policy
      - noeviction
      - --lazyfree-lazy-expire
      - "yes"
      - --save
      - ""
      - --shutdown-on-sigterm
      - save
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    stop_grace_period: 2m
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 5m

  migrate:
    <<: *rankbook
    command: [rankbook, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      coordinator: { condition: service_healthy, required: false }
      worker-1: { condition: service_healthy, required: false }
      worker-2: { condition: service_healthy, required: false }

  coordinator:
    <<: *citus
    volumes: [coordinator:/var/lib/postgresql/data]

  worker-1:
    <<: *citus
    volumes: [worker-1:/var/lib/postgresql/data]

  worker-2:
    <<: *citus
    volumes: [worker-2:/var/lib/postgresql/data]

  distribute:
    <<: *rankbook
    profiles: [citus]
    command: [rankbook, distribute, --coordinator=coordinator, --worker=worker-1, --worker=worker-2]
    restart: "no"
    depends_on:
      migrate: { condition: service_completed_successfully }

  web:
    <<: *rankbook
    command: [rankbook, run, web, --host, 0.0.0.0]
    ports:
      - ${RANKBOOK_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checked
      test: [CMD, rankbook, check_health, web]

  publish:
    <<: *rankbook
    command: [rankbook, run, publish]
    healthcheck:
      <<: *checked
      test: [CMD, rankbook, check_health, publish]

  jobs:
    <<: *rankbook
    command: [rankbook, run, jobs]
    healthcheck:
      <<: *checked
      test: [CMD, rankbook, check_health, jobs]

  beat:
    <<: *rankbook
    command: [rankbook, run, beat]
    healthcheck:
      <<: *checked
      test: [CMD, rankbook, check_health, beat]

volumes:
  postgres:
  redis:
  home:
  coordinator:
  worker-1:
  worker-2:
