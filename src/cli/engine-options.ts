import type { EngineOptions } from '../engine/configuration/options.ts';
import type { Host } from '../protocol/host.ts';
import type { RunFlags } from './arguments.ts';

/** What the flags ask of an engine that has nobody to answer it. */
export function engineOptions(commandName: string, flags: Partial<RunFlags>, host: Host): EngineOptions {
  return {
    host,
    commandName,
    workspace: flags.workspace,
    interactive: false,
    choice: {
      provider: flags.provider,
      backend: flags.llmBackend,
      model: flags.model ?? flags.llmModel,
      baseUrl: flags.llmUrl,
      apiKey: flags.llmKey,
      targetPort: flags.llmTargetPort,
    },
    mode: flags.promptType ?? flags.promptMode,
    theme: flags.theme,
    yolo: flags.yolo,
    maxCost: flags.maxCost,
    sandbox: flags.sandbox,
    check: flags.check,
    prove: flags.prove,
    critic: flags.critic,
    leaveRunning: flags.leaveRunning,
    trust: flags.trust,
  };
}
