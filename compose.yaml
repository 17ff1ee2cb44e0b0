# Redis, two servers, two Dask workers and Prometheus. docs/cluster.md says how to use it.
name: texsim

x-texsim: &texsim
  build: .
  restart: unless-stopped

x-server: &server
  <<: *texsim
  command: [serve]
  environment:
    TEXSIM_REDIS: redis://redis:6379
    TEXSIM_ORIGINALS: /originals
    TEXSIM_DASK: tcp://scheduler:8786
    TEXSIM_WRITE_KEYS: ${TEXSIM_WRITE_KEYS:?set it to a secret of 16 or more characters}
    TEXSIM_READ_KEYS: ${TEXSIM_METRICS_KEY:?set it to a second secret, for Prometheus}
  networks: [default, store, extraction]
  stop_grace_period: 30s
  depends_on:
    redis:
      condition: service_healthy

x-dask: &dask
  <<: *texsim
  entrypoint: [dask]
  environment:
    DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED: "False"
    DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL: 500ms
  networks: [extraction]
  healthcheck:
    disable: true

services:
  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, ""]
    restart: unless-stopped
    networks: [store]
    volumes: [redis:/data]
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 10m

  server-1:
    <<: *server
    ports: [127.0.0.1:50051:50051, 127.0.0.1:8080:8080]
    volumes: [server-1:/data, originals:/originals]

  server-2:
    <<: *server
    ports: [127.0.0.1:50052:50051, 127.0.0.1:8081:8080]
    volumes: [server-2:/data, originals:/originals]

  scheduler:
    <<: *dask
    command: [scheduler, --host, scheduler, --no-dashboard, --dashboard-address, 127.0.0.1:0]

  worker:
    <<: *dask
    command:
      worker tcp://scheduler:8786 --nthreads 1 --no-nanny
      --no-dashboard --dashboard-address 127.0.0.1:0
    depends_on: [scheduler]
    deploy:
      replicas: 2

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: [127.0.0.1:9090:9090]
    volumes:
      - prometheus:/prometheus
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
    configs:
      - source: prometheus
        target: /etc/prometheus/prometheus.yml
    secrets: [metrics-key]

configs:
  prometheus:
    content: |
      global:
        scrape_interval: 15s
      rule_files: [alerts.yml]
      scrape_configs:
        - job_name: texsim
          authorization:
            credentials_file: /run/secrets/metrics-key
          static_configs:
            - targets: [server-1:8080, server-2:8080]

secrets:
  metrics-key:
    environment: TEXSIM_METRICS_KEY

# Redis has no password here and Dask runs any code that it is sent, so only the servers reach them.
networks:
  store:
    internal: true
  extraction:
    internal: true

volumes:
  redis:
  originals:
  server-1:
  server-2:
  prometheus:
