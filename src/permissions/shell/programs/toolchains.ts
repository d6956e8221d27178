/** Interpreters, package managers and build tools. They run a project's code, so next to nothing is proved. */
import type { Call } from '../call.ts';
import { type Program, prefixOf } from './program.ts';
import { examineWrapping } from './wrappers.ts';

/** Others, such as `go` and `cargo`, may first fetch or load a toolchain that the project names. */
const VERSION_QUERY =
  /^((node|npm|ruby|php) -v|python3? -V|java -version|(node|npm|python3?|pip3?|ruby|perl|php|java|gcc|clang|make|cmake|docker|deno|bun) --version)$/;

/** Subcommands after which comes a command of its own. */
const LAUNCHES = /^((npm|pnpm|yarn|bundle) (exec|dlx|x)|bun x|(uv|poetry|pipenv|pipx) run)$/;

/** Subcommands that mean little without the next word. */
const GROUPS = /^(\S+ (run|run-script|task|compose|pip|mod|tool|workspace)|(gh|aws|gcloud|az) \S+)$/;

/** Subcommands that run or remove whatever their arguments say. */
const OPEN_ENDED =
  /^((docker|podman|kubectl)( compose)? (run|exec|rm|rmi|delete|system)|gh api|(deno|bun) eval)\b/;

function tellsVersion(call: Call): boolean {
  if (VERSION_QUERY.test([call.part.name, ...call.args.map(({ value }) => value)].join(' '))) {
    call.part.conduct = 'reads';
  }

  return call.part.conduct === 'reads';
}

function examineTool(call: Call): void {
  const lead = [call.part.name, ...call.args.slice(0, 2).map(({ value }) => value)];
  const action = lead.slice(0, 2).join(' ');

  if (LAUNCHES.test(action)) {
    examineWrapping(call, call.args.slice(1), {
      valued: '--with --python --package --extra --group',
      switches: '-y --yes -q --frozen --locked --no-sync',
      acts: true,
    });
  } else if (!tellsVersion(call)) {
    call.part.prefix = OPEN_ENDED.test(lead.join(' '))
      ? undefined
      : prefixOf(call, GROUPS.test(action) ? 2 : 1);
    call.mention(call.args);
  }
}

function examineInterpreter(call: Call): void {
  if (call.part.name.startsWith('python') && call.args[0]?.value === '-m') {
    examineWrapping(call, call.args.slice(1), { acts: true });
  } else if (!tellsVersion(call)) {
    call.mention(call.args);
  }
}

export const TOOLCHAINS: readonly Program[] = [
  {
    names: `npm pnpm yarn bun deno pip pip3 pipx uv poetry pipenv conda bundle gem composer cargo rustup go dotnet
      mvn gradle make cmake just swift mix docker podman kubectl helm terraform gh aws gcloud az brew apt apt-get
      systemctl`,
    examine: examineTool,
    reads: ['npm -v', 'docker --version'],
    asks: ['npm test', 'yarn --version', 'make -v all'],
    runs: ['npm exec -- marker', 'uv run --with x marker', 'bundle exec marker'],
  },
  {
    names:
      'node tsx ts-node python python3 ruby perl php lua java Rscript osascript pwsh gcc clang sqlite3 psql mysql',
    examine: examineInterpreter,
    reads: ['node --version', 'python3 -V'],
    asks: ['node a.txt', 'python -v', 'python3 -c 1'],
    runs: ['python3.12 -m marker'],
  },
  {
    names: `dd truncate chmod chown chgrp kill pkill killall mkfs rimraf curl wget ssh scp rsync nc socat tar zip
      unzip install crontab tmux screen vi vim nano emacs less man shopt printenv`,
    examine: (call: Call): void => call.mention(call.args),
    asks: ['chmod +x a.txt', 'printenv'],
  },
];
