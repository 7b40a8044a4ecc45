"""Runs a real redis-server on loopback."""

import os
import socket
import subprocess


class Redis:
    def __init__(self, directory, *options, password=None, port=None):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = port or probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.password = password
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--requirepass", password] if password else []
        self.process = subprocess.Popen([*command, *options], cwd=directory, stdout=subprocess.PIPE)
        assert any(b"Ready to accept" in line for line in self.process.stdout)

    def __call__(self, *command):
        env = os.environ | ({"REDISCLI_AUTH": self.password} if self.password else {})
        cli = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.check_output([*cli, *command], env=env, text=True).split()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
