# One container, with SQLite and the models in a volume. See docs/reference/docker.md.
#   docker compose -f docker/compose.yaml up --build
name: opscope

services:
  opscope:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: opscope
    restart: unless-stopped
    ports:
      # Plain HTTP, so it is for this machine alone until PUBLISH names another address.
      - ${PUBLISH:-127.0.0.1:8000}:8000
    environment:
      OPSCOPE_PUBLIC_URL: ${OPSCOPE_PUBLIC_URL:-}
      OPSCOPE_TRUSTED_PROXIES: ${OPSCOPE_TRUSTED_PROXIES:-}
    volumes:
      - data:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
