# Two nodes on PostgreSQL behind nginx, at http://localhost:7878. Set the three variables, in hexadecimal, first.
name: scopewell

services:
  database:
    image: postgres:18
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    configs:
      - { source: role, target: /docker-entrypoint-initdb.d/role.sql }
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30
    restart: unless-stopped

  node:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, --listen, "0.0.0.0:7878"]
    environment:
      SCOPEWELL_DATABASE_URL: postgres://scopewell:${DATABASE_PASSWORD:?}@database/scopewell?sslmode=disable
      SCOPEWELL_SEAL: ${SCOPEWELL_SEAL:?}
    configs:
      - { source: scopewell, target: /data/config.toml }
    depends_on:
      database: { condition: service_healthy }
    deploy: { replicas: 2 }
    stop_grace_period: 40s
    restart: unless-stopped

  balancer:
    image: nginx:1
    configs:
      - { source: nginx, target: /etc/nginx/conf.d/default.conf }
    ports: ["127.0.0.1:7878:7878"]
    depends_on: [node]
    restart: unless-stopped

configs:
  # A superuser would be exempt from row-level security.
  role:
    content: |
      CREATE ROLE scopewell LOGIN PASSWORD '${DATABASE_PASSWORD:?}';
      CREATE DATABASE scopewell OWNER scopewell;
  scopewell:
    content: |
      [server]
      public_url = "http://localhost:7878"
      trusted_proxies = ["172.16.0.0/12"]
      log_format = "json"
      [audit]
      seal = { env = "SCOPEWELL_SEAL" }
  nginx:
    content: |
      upstream nodes { server node:7878; keepalive 32; }
      server {
        listen 7878;
        client_max_body_size 256m;
        location / {
          proxy_pass http://nodes;
          proxy_http_version 1.1;
          proxy_read_timeout 10m;
          proxy_set_header Connection "";
          proxy_set_header Host $$http_host;
          proxy_set_header X-Forwarded-For $$proxy_add_x_forwarded_for;
        }
      }

volumes:
  database:
