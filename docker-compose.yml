# For trying Slipway out; see docs/install.md.
#   With a cluster and Temporal of its own:  docker compose --profile cluster up --build
#   Against yours, from FOLDER/config:       KUBE_FOLDER=/path/to/FOLDER docker compose up --build
name: slipway

x-slipway: &slipway
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  volumes: ['${KUBE_FOLDER:-kube}:/kube:ro']
  environment:
    DATABASE_URL: postgres://slipway:${POSTGRES_PASSWORD:-slipway}@postgres/slipway
    REDIS_URL: redis://redis
    KUBECONFIG: /kube/config
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    cluster-setup: { condition: service_completed_successfully, required: false }

x-k3s-image: &k3s-image rancher/k3s:v1.34.1-k3s1

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: slipway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-slipway}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, which the server that initialises the database does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=slipway]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --save, '']
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

  controller:
    <<: *slipway
    command: [controller]
    ports: ['127.0.0.1:8080:8080', '127.0.0.1:8081:8081']

  api:
    <<: *slipway
    command: [api, '--listen=:3000']
    ports: ['127.0.0.1:3000:3000']

  temporal:
    profiles: [cluster]
    image: temporalio/temporal:1.7.0
    command: [server, start-dev, --ip=0.0.0.0]
    ports: ['127.0.0.1:7233:7233', '127.0.0.1:8233:8233']
    networks:
      # Pods in k3s cannot resolve Compose's names, and they share one hostPort with the controller.
      default: { ipv4_address: 172.29.72.10 }

  k3s:
    profiles: [cluster]
    image: *k3s-image
    command: [server, --tls-san=k3s, --disable=traefik, --write-kubeconfig=/kube/host]
    privileged: true
    tmpfs: [/run, /var/run]
    volumes: ['k3s:/var/lib/rancher/k3s', 'kube:/kube']
    ports: ['127.0.0.1:6443:6443']
    healthcheck:
      test: [CMD, kubectl, --kubeconfig=/kube/host, get, --raw=/readyz]
      interval: 3s
      retries: 60

  crds:
    profiles: [cluster]
    build: .
    user: root
    entrypoint: [sh, -c, 'slipway crds >/kube/crds.yaml']
    volumes: ['kube:/kube']

  cluster-setup:
    profiles: [cluster]
    image: *k3s-image
    environment: { KUBECONFIG: /kube/config }
    volumes: ['kube:/kube']
    entrypoint:
      - sh
      - -ec
      - |
        sed 's|https://127.0.0.1:|https://k3s:|' /kube/host >/kube/config
        kubectl apply --server-side -f /kube/crds.yaml
        kubectl wait --for=condition=Established -f /kube/crds.yaml
        kubectl create namespace slipway-system --dry-run=client -o yaml | kubectl apply -f -
    depends_on:
      k3s: { condition: service_healthy }
      crds: { condition: service_completed_successfully }

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.72.0/24, ip_range: 172.29.72.128/25 }]

volumes:
  postgres:
  k3s:
  kube:
