"""CPU time for the library's lists at 100 models and at 10,000: `python -m tests.bench.listing`.

It counts the server's processes and PostgreSQL's, and not the client's.
"""

import contextlib
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from sqlalchemy import insert

from opscope.library import schema
from opscope.library.database import Database
from tests.support.backends import postgresql
from tests.support.server import client_of, server_process

SIZES = (100, 10_000)
ROUNDS = 40
PAGE = "/api/v1/models?latest=true&limit=50"  # as the start page asks
QUESTIONS = {
    "Newest first": PAGE,
    "By name": f"{PAGE}&sort=name",
    "By size": f"{PAGE}&sort=size",
    "The last page": f"{PAGE}&sort=name&offset={{last}}",
    "Two words that all match": f"{PAGE}&q=net+trained",
    "A word that none matches": f"{PAGE}&q=absent",
    "A tag": f"{PAGE}&tag=nightly",
    "Tags with their counts": "/api/page/tags",
    "Projects with their counts": "/api/v1/projects",
}


def fill(database, count):
    """Two versions of each name, with a description and two tags each. The rows have no files."""
    chance, start = random.Random(0), datetime.now(UTC)
    models, tags = [], []
    for number in range(count):
        model_id, name = chance.randbytes(12).hex(), f"net-{number // 2}.onnx"
        description = f"trained on shard {chance.randbytes(40).hex()}"
        own_tags = ["nightly", f"group-{number % 20}"]
        tags += [{"model_id": model_id, "tag": tag} for tag in own_tags]
        models.append(
            {
                "id": model_id,
                "name": name,
                "format": "onnx",
                "ops": chance.randrange(10**4),
                "size": chance.randrange(10**9),
                "content": chance.randbytes(32).hex(),
                "created": start + timedelta(seconds=number),
                "project_id": schema.DEFAULT_PROJECT,
                "version": number % 2 + 1,
                "description": description,
                "folded_name": name,
                "folded_text": "\n".join([name, "onnx", description, *own_tags]),
            }
        )
    with database.writing() as connection:
        connection.execute(insert(schema.models), models)
        connection.execute(insert(schema.model_tags), tags)


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def measure(count, database_url):
    """Milliseconds for each request, by question."""
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.closing(Database(Path(folder), database_url)) as database:
            fill(database, count)
            if database_url:  # as autovacuum would have done by now
                with database.writing() as connection:
                    connection.exec_driver_sql("ANALYZE")
        with (
            server_process(folder, "--workers", "1", env={"OPSCOPE_DATABASE_URL": database_url}) as server,
            client_of(server.url) as client,
        ):
            taken = {}
            for question, address in QUESTIONS.items():
                address = address.format(last=count // 2 - 50)
                client.get(address).raise_for_status()
                family = psutil.Process().children(recursive=True)
                name = Path(database_url).name
                counted = [psutil.Process(server.process.pid)]
                counted += [one for one in family if name and name in " ".join(one.cmdline())]
                before = cpu_seconds(counted)
                for _ in range(ROUNDS):
                    client.get(address).raise_for_status()
                taken[question] = (cpu_seconds(counted) - before) / ROUNDS * 1000
            return taken


def main():
    with postgresql() as server:
        results = [
            [measure(count, new_url()) for count in SIZES] for new_url in (lambda: "", server.new_database)
        ]
    print("| Request | SQLite, 100 | 10,000 | Ratio | PostgreSQL, 100 | 10,000 | Ratio |")
    print("|---" * 7 + "|")
    for question in QUESTIONS:
        pairs = [(few[question], many[question]) for few, many in results]
        cells = [f"{few:.1f} ms | {many:.1f} ms | {many / few:.1f}" for few, many in pairs]
        print(f"| {question} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
