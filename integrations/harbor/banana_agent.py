"""Banana as an installed agent for Harbor. See docs/evaluation.md."""

import json
import shlex
from pathlib import Path
from typing import override

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from pydantic import Field

from banana_trajectory import Entry, of_type, read_chat, totals, trajectory_of

FOLDER = "/installed-agent/banana"
PROGRAM = [f"{FOLDER}/node", f"{FOLDER}/bin/banana"]

# Harbor's names for Banana's providers. Any other is taken for an OpenAI-compatible server.
PROVIDERS = {
    "anthropic": "claude",
    "deepseek": "deepseek",
    "gemini": "gemini",
    "mistral": "mistral",
    "moonshot": "kimi",
    "ollama": "ollama",
    "openai": "openai",
    "openrouter": "openrouter",
}


class BananaOptions(InstalledAgentOptions):
    package: str | None = Field(default=None, description="A tarball from `npm pack`, or a git+ URL.")
    check: str | None = Field(default=None, description="A command that must pass before the turn ends.")
    max_cost: float | None = Field(default=None, gt=0, description="The most dollars to spend on one task.")
    timeout: str | int = Field(default=0, description="A limit such as 20m, besides the task's own.")


class Banana(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, base_url=True, native_config=True)
    MODEL_CONNECTION = ModelConnectionSpec(
        api_key_destination_names={"default": "BANANA_MAIN_API_KEY"},
        base_url_destination_names={"default": "BANANA_MAIN_ENDPOINT"},
        base_url_overrides={("moonshot", None): "https://api.moonshot.ai/v1"},
    )
    options_model = BananaOptions
    options: BananaOptions

    @staticmethod
    @override
    def name() -> str:
        return "banana"

    @override
    def get_version_command(self) -> str:
        return shlex.join([*PROGRAM, "--version"])

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        package = self.options.package or ""
        tarball = Path(package).expanduser()

        # A bare name would install a stranger's package from npm.
        if not package.startswith("git+") and not tarball.is_file():
            raise ValueError(
                f"package={package!r} is neither a file nor a git+ URL. "
                "Run `npm pack` in Banana's checkout, and add --ak package=<the tarball>."
            )

        await self.ensure_system_dependencies(environment, ("bash", "curl", "git", "tar"))
        await self.exec_as_root(environment, f"mkdir -p {FOLDER}")
        await environment.upload_file(Path(__file__).with_name("install.sh"), f"{FOLDER}/install.sh")

        if not package.startswith("git+"):
            package = f"{FOLDER}/banana.tgz"
            await environment.upload_file(tarball, package)

        await self.exec_as_root(environment, shlex.join(["bash", f"{FOLDER}/install.sh", FOLDER, package]))

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        logs = self.environment_logs_dir
        prompt_path = f"{logs}/instruction.md"
        model_flags, model_variables = self._model()
        variables = {
            **model_variables,
            # The chats go with the logs, so that their usage outlasts a run that Harbor cuts off.
            "BANANA_CONFIG_DIR": f"{logs}/banana",
            "BANANA_DATA_DIR": "/tmp/banana-data",
        }
        flags = {
            **model_flags,
            "prompt-file": prompt_path,
            "timeout": self.options.timeout,
            "idle-abort": 0,
            "thinking-abort": 0,
            "max-cost": self.options.max_cost,
            "check": self.options.check,
        }
        arguments = [f"--{name}={value}" for name, value in flags.items() if value is not None]
        # The verifier comes after the agent, and may need a server that the task asked for.
        command = shlex.join([*PROGRAM, "run", "--yolo", "--leave-running", *arguments])

        await self.exec_as_agent(environment, shlex.join(["mkdir", "-p", f"{logs}/banana"]))
        await self._upload_text(environment, instruction, prompt_path)
        await self._upload_text(environment, self._settings(), f"{logs}/banana/config.json")

        # A spent limit (2) or a failing check (4) is for the verifier to judge, and no error of the agent's.
        await self.exec_as_agent(
            environment,
            f"{command} </dev/null >{shlex.quote(f'{logs}/banana.ndjson')}; "
            "status=$?; case $status in 2|4) ;; *) exit $status ;; esac",
            env=variables,
        )

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        folder = self.logs_dir / "banana" / "chats"
        chats = [read_chat(path) for path in sorted(folder.glob("*.jsonl"))]
        # A forked chat repeats its parent's requests. Those of a child are also in the chat that pays for it.
        requests = list({json.dumps(entry): entry for chat in chats for entry in of_type(chat, "usage")}.values())
        costs = [request["cost"] for request in requests]
        sums = totals(requests)

        context.n_input_tokens = sums["prompt_tokens"]
        context.n_cache_tokens = sums["cached_tokens"]
        context.n_output_tokens = sums["completion_tokens"]
        context.cost_usd = sums["cost_usd"]
        context.metadata = {
            "requests": len(requests),
            "unpriced_requests": costs.count(None),
            "known_cost_usd": sum(cost or 0 for cost in costs),
        }
        self._write_trajectory(folder, chats)

    def _model(self) -> tuple[dict[str, str], dict[str, str]]:
        """The flags that name the model, and the variables that carry its key and address."""
        connection = self.model_connection
        provider = PROVIDERS.get(connection.provider or "")
        url = connection.execution_base_url if provider else connection.candidate_base_url

        if not connection.model_id or not (provider or url):
            raise ValueError(
                f"Banana cannot reach the model {self.model_name!r}. Give --model <provider>/<model> with "
                f"one of {', '.join(PROVIDERS)}, or add the --base-url of an OpenAI-compatible server."
            )

        variables = {"BANANA_MAIN_API_KEY": connection.api_key, "BANANA_MAIN_ENDPOINT": url}

        return (
            {"provider": provider or "llm-server", "model": connection.model_id},
            {name: value for name, value in variables.items() if value},
        )

    def _settings(self) -> str:
        source = self.config_source

        return source.read_text(encoding="utf-8") if isinstance(source, Path) else json.dumps(source or {})

    async def _upload_text(self, environment: BaseEnvironment, text: str, path: str) -> None:
        await self._upload_config_text(environment, content=text, remote_path=path, filename=Path(path).name)

    def _write_trajectory(self, folder: Path, chats: list[list[Entry]]) -> None:
        """Of the latest chat, should the folder hold those of several runs."""
        chat = max(chats, key=lambda each: [entry["at"] for entry in of_type(each, "usage")][-1:], default=[])
        children = [
            read_chat(path)
            for header in of_type(chat, "header")
            for path in sorted((folder / "children" / header["id"]).glob("*.jsonl"))
        ]

        if trajectory := trajectory_of(chat, children, self.version() or "unknown"):
            (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict(), indent=2))
