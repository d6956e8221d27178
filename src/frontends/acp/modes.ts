import type { SessionMode, SessionModeState } from '@agentclientprotocol/sdk';
import type { Mode } from '../../protocol/chat.ts';

export const SESSION_MODES: (SessionMode & { id: Mode })[] = [
  { id: 'agent', name: 'Agent', description: 'Work with every tool' },
  { id: 'plan', name: 'Plan', description: 'Plan larger work before any edit' },
  { id: 'ask', name: 'Ask', description: 'Explain, and change nothing' },
  { id: 'security', name: 'Security', description: 'Look for security flaws' },
  { id: 'skill-creator', name: 'Skill creator', description: 'Write a new skill' },
];

/** `code` is another name for `agent`, so an editor is offered only one of them. */
export function modeIdOf(mode: Mode): Mode {
  return mode === 'code' ? 'agent' : mode;
}

export function modeStateOf(mode: Mode): SessionModeState {
  return { currentModeId: modeIdOf(mode), availableModes: SESSION_MODES };
}
