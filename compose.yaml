# The production shape on one host. Set SPEECHLAB_URL and POSTGRES_PASSWORD in a file named .env.
# Every other setting in that file reaches the containers too.
x-speechlab: &speechlab
  build: .
  init: true
  restart: unless-stopped
  volumes: [data:/data]
  env_file: .env
  environment:
    SPEECHLAB_DATA: /data
    SPEECHLAB_URL: ${SPEECHLAB_URL:?the public https address}
    DATABASE_URL: postgres://speechlab:${POSTGRES_PASSWORD:?a password of letters and digits}@postgres/speechlab
    REDIS_URL: redis://redis/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *speechlab
    command: serve --host 0.0.0.0 --no-workers
    ports: ["127.0.0.1:8000:8000"] # for your TLS proxy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/health')"]
  uploads:
    <<: *speechlab
    command: worker --queues uploads --processes 2
  evaluation:
    <<: *speechlab
    command: worker --queues evaluation
  postgres:
    image: postgres:15
    restart: unless-stopped
    volumes: [database:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: speechlab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: pg_isready --username speechlab --host 127.0.0.1
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  data:
  database:
