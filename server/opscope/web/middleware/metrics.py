"""What Prometheus is told about this process. No label holds a name, an id or a client's own words."""

from importlib.metadata import version

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram, Info

from opscope.pipeline.pool import Pool

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

REQUESTS = Counter("opscope_http_requests", "Requests that have ended.", ["method", "route", "status"])
SECONDS = Histogram(
    "opscope_http_request_duration_seconds",
    "From a request's first byte to its answer's last.",
    ["method", "route"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300),
)
UNDER_WAY = Gauge("opscope_http_requests_in_progress", "Requests that have not ended.")
RECEIVED = Counter("opscope_http_received_bytes", "Bytes of requests' bodies, uploads among them.")
SENT = Counter("opscope_http_sent_bytes", "Bytes of answers' bodies.")
_JOBS = Gauge("opscope_worker_jobs", "Jobs that a worker runs, and jobs that wait for one.", ["state"])
Info("opscope", "The version that runs.").info({"version": version("opscope")})


def watch(pool: Pool) -> None:
    _JOBS.labels("running").set_function(lambda: pool.running)
    _JOBS.labels("waiting").set_function(lambda: pool.waiting)
