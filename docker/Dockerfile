# Build from the repository's root: docker build -f docker/Dockerfile -t opscope .
ARG NODE_IMAGE=docker.io/library/node:22-trixie-slim
ARG PYTHON_IMAGE=docker.io/library/python:3.13-slim-trixie

FROM ${NODE_IMAGE} AS frontend
WORKDIR /src/frontend
COPY frontend/package.json frontend/package-lock.json ./
RUN npm ci --include=dev --no-audit --no-fund
COPY frontend/ ./
COPY static/ ../static/
RUN npm run build

FROM ${PYTHON_IMAGE} AS package
WORKDIR /src
COPY pyproject.toml constraints.txt hatch_build.py README.md ./
COPY server/ server/
COPY --from=frontend /src/static/ static/
RUN python3 -m venv /opt/opscope \
    && /opt/opscope/bin/pip install --no-cache-dir --constraint constraints.txt '.[hosting,run]'

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin opscope \
    && install -d -o opscope -g opscope /data
COPY --from=package /opt/opscope /opt/opscope
# The fallback holds where Kubernetes replaces OPSCOPE_PORT with the link to a service named opscope.
# /dev/shm is each container's own, and any user can write to it, even under --read-only.
ENV PATH=/opt/opscope/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    OPSCOPE_HOST=0.0.0.0 \
    OPSCOPE_PORT=8000 \
    OPSCOPE_FALLBACK_PORT=8000 \
    OPSCOPE_ADDRESS_FILE=/dev/shm/opscope-address \
    OPSCOPE_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# It asks wherever the server says that it listens. http.client, unlike urllib, ignores any proxy variable.
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection(open(os.environ['OPSCOPE_ADDRESS_FILE']).read().split('/')[2]); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["opscope", "serve", "--no-browser"]
