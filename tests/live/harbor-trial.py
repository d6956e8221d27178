"""Takes the adapter through a trial, as Harbor does, in a stand-in for a container. Prints the outcome."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PurePosixPath

from harbor.agents.factory import AgentFactory
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext
from harbor.utils.trajectory_validator import TrajectoryValidator


class LocalEnvironment:
    """Runs commands on this machine, with the container's fixed folders moved under `root`."""

    default_user = None

    def __init__(self, root):
        self.root = root
        self.commands = []

    def moved(self, text):
        for folder in ("/installed-agent", "/tmp/banana-data"):
            text = text.replace(folder, self.root + folder)
        return text

    async def upload_file(self, source_path, target_path):
        shutil.copyfile(source_path, self.moved(target_path))

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        if "apt-get" in command:
            raise RuntimeError("This test needs bash, curl, git and tar, and installs no system package.")

        self.commands.append(command)
        inherited = {name: value for name, value in os.environ.items() if not name.endswith(("_KEY", "_URL"))}
        variables = {name: self.moved(value) for name, value in (env or {}).items()}
        done = subprocess.run(
            ["bash", "-c", self.moved(command)], env=inherited | variables, capture_output=True, text=True
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)


async def main(root, logs, model, instruction, options):
    environment = LocalEnvironment(root)
    context = AgentContext()
    error = None
    agent = AgentFactory.create_agent_from_import_path(
        "banana_agent:Banana",
        logs_dir=Path(logs),
        environment_logs_dir=PurePosixPath(logs),
        model_name=model,
        **options,
    )

    try:
        await agent.setup(environment)
        await agent.run(instruction, environment, context)
    except (RuntimeError, ValueError) as failure:
        error = f"{type(failure).__name__}: {failure}"

    agent.populate_context_post_run(context)
    outcome = {"version": agent.version(), "error": error, "commands": environment.commands}
    path = Path(logs, "trajectory.json")

    if path.exists():
        validator = TrajectoryValidator()
        validator.validate(path)
        outcome |= {"trajectory": json.loads(path.read_text()), "faults": validator.get_errors()}

    print(json.dumps(outcome | context.model_dump()))


asyncio.run(main(**json.loads(sys.argv[1])))
