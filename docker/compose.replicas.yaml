# Two replicas behind nginx, with PostgreSQL and S3 (SeaweedFS). See docs/reference/docker.md.
# Put POSTGRES_PASSWORD and S3_SECRET_KEY in docker/.env, then:
#   docker compose -f docker/compose.replicas.yaml up --build
name: opscope-replicas

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: opscope
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?put a long random one in docker/.env}

x-replica: &replica
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  environment:
    <<: *s3-keys
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_DEFAULT_REGION: us-east-1
    OPSCOPE_STORAGE_URL: s3://opscope
    OPSCOPE_DATABASE_URL: postgresql://opscope@database/opscope
    PGPASSWORD: &database-password ${POSTGRES_PASSWORD:?put a long random one in docker/.env}
    OPSCOPE_PUBLIC_URL: ${OPSCOPE_PUBLIC_URL:-http://localhost:8000}
    OPSCOPE_TRUSTED_PROXIES: &proxy-address 172.29.80.10
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    database: { condition: service_healthy }
    storage: { condition: service_healthy }

services:
  proxy:
    image: docker.io/library/nginx:1.28-alpine
    restart: unless-stopped
    ports:
      # Plain HTTP, so it is for this machine alone until PUBLISH names another address.
      - ${PUBLISH:-127.0.0.1:8000}:8000
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    networks:
      default: { ipv4_address: *proxy-address }
    depends_on: [replica-1, replica-2]

  # nginx looks these names up once, so each keeps its address when it is replaced.
  replica-1:
    <<: *replica
    networks:
      default: { ipv4_address: 172.29.80.11 }

  replica-2:
    <<: *replica
    networks:
      default: { ipv4_address: 172.29.80.12 }

  database:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: opscope
      POSTGRES_PASSWORD: *database-password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets itself up, a server that is about to stop answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=opscope]
      interval: 5s
      retries: 24

  storage:
    image: docker.io/chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only S3 asks for keys, so the other parts stay on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -master.volumePreallocate=false # or the image's script reserves gigabytes at the first upload
      - -master.telemetry=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    volumes:
      - storage:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 24

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.80.0/24
          ip_range: 172.29.80.128/25

volumes:
  database:
  storage:
