# Two web processes on 127.0.0.1:8000 and 8001 for your TLS proxy, two clusters, PostgreSQL and Valkey.
# Copy production.env to .env in this folder, fill in the host name and SECRET_KEY, add POSTGRES_PASSWORD and
# DATABASE_PASSWORD (letters and digits), and run: docker compose up --build
name: recallery

x-recallery: &recallery
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    SECRET_KEY: ${SECRET_KEY:?}
    DATABASE_URL: postgres://recallery:${DATABASE_PASSWORD:?}@postgres/recallery
    CACHE_URL: redis://valkey/0
    BROKER_URL: redis://valkey/1
    # The ports are published on loopback only, so whatever connects is your proxy.
    RECALLERY_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  volumes:
    - downloads:/var/cache/recallery
  depends_on:
    postgres:
      condition: service_healthy
    valkey:
      condition: service_started
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  web-1:
    <<: *recallery
    command: up --web
    ports: ["127.0.0.1:8000:8000"]

  web-2:
    <<: *recallery
    command: up --web
    ports: ["127.0.0.1:8001:8000"]

  worker:
    <<: *recallery
    command: up --worker --port 8000
    deploy:
      replicas: 2

  postgres:
    image: pgvector/pgvector:pg18
    # Failed statements would quote users' text in the log.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse -c jit=off -c random_page_cost=1.1
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql
      - ./database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    shm_size: 256mb
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U postgres
      interval: 3s
      retries: 20
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    command: ["valkey-server", "--save", ""]
    restart: unless-stopped

volumes:
  database:
  downloads:
