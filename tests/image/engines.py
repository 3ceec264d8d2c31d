"""Two ways to build and run the image: a Docker engine, or buildah in a chroot."""

import json
import os
import signal
import subprocess
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
IMAGE = "localhost/opscope-test"
BUILD = ["--file", "docker/Dockerfile", "--tag", IMAGE]
STOP_SECONDS = 10  # what `docker stop` allows before it kills


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout.strip()


class Docker:
    name = f"opscope-test-{os.getpid()}"

    def build(self):
        subprocess.run(["docker", "build", *BUILD, "."], cwd=ROOT, check=True)
        self.config = json.loads(output("docker", "image", "inspect", IMAGE))[0]["Config"]

    def start(self, port, *arguments):
        options = ["--name", self.name, "-p", f"127.0.0.1:{port}:8000", "-v", f"{self.name}:/data"]
        output("docker", "run", "--detach", *options, IMAGE, *arguments)

    def log(self):
        return output("docker", "logs", self.name, stderr=subprocess.STDOUT)

    def execute(self, *command):
        return output("docker", "exec", self.name, *command)

    def stop(self):
        output("docker", "stop", "-t", str(STOP_SECONDS), self.name)
        status = int(output("docker", "wait", self.name))
        output("docker", "rm", self.name)
        return status

    def close(self):
        for removal in (["rm", "--force", self.name], ["volume", "rm", self.name], ["rmi", IMAGE]):
            subprocess.run(["docker", *removal], capture_output=True)


class Buildah:
    """A chroot shares the machine's network, so while it runs the server is on the machine's addresses."""

    env = os.environ | {"BUILDAH_ISOLATION": "chroot", "STORAGE_DRIVER": "vfs"}

    def __init__(self, folder):
        self.volume, self.written = folder / "volume", folder / "log"
        self.volume.mkdir()
        self.container = self.process = None

    def build(self):
        subprocess.run([ROOT / "tests/image/make-bases"], env=self.env, check=True)
        bases = [
            f"--build-arg={base.upper()}_IMAGE=localhost/opscope-base-{base}" for base in ("node", "python")
        ]
        command = ["buildah", "build", "--pull-never", "--format=docker", *bases, *BUILD, "."]
        subprocess.run(command, cwd=ROOT, env=self.env, check=True)
        self.config = json.loads(self._buildah("inspect", "--type=image", IMAGE))["Docker"]["config"]
        self.container = self._buildah("from", "--pull-never", IMAGE)
        # As Docker does for a new volume.
        data = Path(self._buildah("mount", self.container), "data").stat()
        os.chown(self.volume, data.st_uid, data.st_gid)

    def start(self, port, *arguments):
        self.run = [
            "run",
            f"--volume={self.volume}:/data",
            f"--env=OPSCOPE_PORT={port}",
            self.container,
            "--",
        ]
        command = ["buildah", *self.run, *self.config["Entrypoint"], *arguments]
        with self.written.open("w") as log:
            self.process = psutil.Popen(
                command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def log(self):
        return self.written.read_text()

    def execute(self, *command):
        return self._buildah(*self.run, *command)

    def stop(self):
        # Like `docker stop`, signal the entry point alone. buildah's own processes have its arguments too.
        family = self.process.children(recursive=True)
        (server,) = (process for process in family if process.name() == self.config["Entrypoint"][0])
        server.send_signal(signal.SIGTERM)
        status = self.process.wait(STOP_SECONDS)
        _, alive = psutil.wait_procs(family, STOP_SECONDS)
        assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
        return status

    def close(self):
        if self.process and self.process.is_running():
            for process in [*self.process.children(recursive=True), self.process]:
                process.kill()
        if self.container:
            self._buildah("rm", self.container)
            self._buildah("rmi", IMAGE)

    def _buildah(self, *arguments):
        return output("buildah", *arguments, env=self.env)
