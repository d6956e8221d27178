/** The agents that are compared, and how each is pointed at a model on loopback with approvals and sandboxes off. */
import { shell } from '../../tests/support/calls.ts';
import type { ScriptedCall } from '../../tests/support/model-server/script.ts';

const KEY = 'dummy-key-for-loopback-mock';
const MODEL = 'mock-model';
const CONTEXT_TOKENS = 200_000;
const PLATFORM = `linux-${process.arch}`;

/** The flags, variables and files that an agent is started with. */
interface Setup {
  chat: string[];
  /** The prompt follows. */
  headless: string[];
  env?: Record<string, string>;
  /** By path in the home folder. */
  files?: Record<string, string>;
}

export interface Agent {
  name: string;
  /** Absent for a peer. */
  ours?: 'node' | 'binary';
  /** Absent for the standalone binary. */
  npmPackage?: string;
  /** Inside the agent's folder. */
  program: string;
  needsNewNode?: true;
  setUp(url: string, project: string): Setup;
  shell(command: string): ScriptedCall;
}

function setUpBanana(url: string): Setup {
  const flags = ['--yolo', '--llm-url', url, '--llm-model', MODEL, '--llm-key', KEY];

  return { chat: flags, headless: ['run', ...flags, '--prompt'] };
}

/** By the name of the agent's folder. */
export const AGENTS = {
  banana: {
    name: 'Banana on Node',
    ours: 'node',
    npmPackage: 'banana',
    program: 'node_modules/.bin/banana',
    setUp: setUpBanana,
    shell,
  },

  binary: { name: 'Banana binary', ours: 'binary', program: 'banana', setUp: setUpBanana, shell },

  codex: {
    name: 'Codex',
    npmPackage: '@openai/codex',
    program: 'node_modules/.bin/codex',
    shell: (cmd) => ({ name: 'exec_command', args: { cmd } }),
    setUp: (url, project) => ({
      chat: ['--dangerously-bypass-approvals-and-sandbox'],
      headless: ['exec', '--dangerously-bypass-approvals-and-sandbox'],
      env: { MOCK_KEY: KEY },
      files: {
        '.codex/config.toml': [
          `model = "${MODEL}"`,
          'model_provider = "mock"',
          'check_for_update_on_startup = false',
          'analytics.enabled = false',
          'feedback.enabled = false',
          '[model_providers.mock]',
          'name = "mock"',
          `base_url = "${url}/v1"`,
          'env_key = "MOCK_KEY"',
          'wire_api = "responses"',
          `[projects.${JSON.stringify(project)}]`,
          'trust_level = "trusted"\n',
        ].join('\n'),
      },
    }),
  },

  claude: {
    name: 'Claude Code',
    npmPackage: '@anthropic-ai/claude-code',
    program: `node_modules/@anthropic-ai/claude-code-${PLATFORM}/claude`,
    shell: (command) => ({ name: 'Bash', args: { command } }),
    setUp: (url, project) => ({
      chat: [],
      headless: ['--dangerously-skip-permissions', '-p'],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_AUTH_TOKEN: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_TELEMETRY: '1',
        DISABLE_AUTOUPDATER: '1',
        DISABLE_ERROR_REPORTING: '1',
      },
      files: {
        '.claude.json': JSON.stringify({
          hasCompletedOnboarding: true,
          theme: 'dark',
          projects: { [project]: { hasTrustDialogAccepted: true } },
        }),
      },
    }),
  },

  opencode: {
    name: 'opencode',
    npmPackage: 'opencode-ai',
    program: `node_modules/opencode-${PLATFORM}/bin/opencode`,
    shell: (command) => ({ name: 'bash', args: { command, description: 'Takes a step' } }),
    setUp: (url) => ({
      chat: [],
      headless: ['run'],
      env: {
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
        OPENCODE_DISABLE_SHARE: '1',
        npm_config_offline: 'true',
      },
      files: {
        '.config/opencode/opencode.json': JSON.stringify({
          model: `mock/${MODEL}`,
          autoupdate: false,
          share: 'disabled',
          permission: { bash: 'allow' },
          provider: {
            mock: {
              npm: '@ai-sdk/openai-compatible',
              options: { baseURL: `${url}/v1`, apiKey: KEY },
              models: { [MODEL]: { limit: { context: CONTEXT_TOKENS, output: 8192 } } },
            },
          },
        }),
      },
    }),
  },

  pi: {
    name: 'pi',
    npmPackage: '@earendil-works/pi-coding-agent',
    program: 'node_modules/.bin/pi',
    needsNewNode: true,
    shell: (command) => ({ name: 'bash', args: { command } }),
    setUp: (url) => ({
      chat: [],
      headless: ['-p'],
      env: { PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' },
      files: {
        '.pi/agent/settings.json': JSON.stringify({ defaultProvider: 'mock', defaultModel: MODEL }),
        '.pi/agent/models.json': JSON.stringify({
          providers: {
            mock: {
              baseUrl: `${url}/v1`,
              api: 'openai-completions',
              apiKey: KEY,
              models: [{ id: MODEL, contextWindow: CONTEXT_TOKENS }],
            },
          },
        }),
      },
    }),
  },
} satisfies Record<string, Agent>;

export type AgentId = keyof typeof AGENTS;
