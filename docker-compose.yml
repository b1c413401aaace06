# Put the three secrets in a file named .env first. docs/deployment.md shows how.
x-lightloom: &lightloom
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - files:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-addresses: &addresses
  LIGHTLOOM_DATABASE_URL: postgresql://lightloom:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/lightloom
  LIGHTLOOM_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

services:
  api:
    <<: *lightloom
    command: [lightloom, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    environment:
      <<: *addresses
      LIGHTLOOM_API_KEY: ${LIGHTLOOM_API_KEY:?set it in .env}
    ports:
      - ${LIGHTLOOM_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *lightloom
    command: [lightloom, worker, --cores, "${WORKER_CORES:-2}"]
    environment: *addresses
    cpu_shares: 655 # The weight of its niceness, which does not count between containers.
    healthcheck:
      test: [CMD, lightloom, worker, --check]
      interval: 30s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: lightloom
      POSTGRES_DB: lightloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432"]
      interval: 5s

  # It needs no volume: the database is the truth, and a lost message is published again.
  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

volumes:
  database:
  files:
