import { changeProjectGrants, readProjectGrants } from '../../config/project-grants.ts';
import type { RuleList } from '../../config/rules.ts';
import type { Change } from '../../config/save.ts';
import { settingsSchema } from '../../config/settings.ts';
import { type Command, type CommandContext, usageError } from '../../engine/command.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { ProjectFile } from '../../engine/configuration/project-settings.ts';
import { describeGrant } from '../../permissions/grants.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';

const yolo: Command = {
  name: '/yolo',
  description: 'Turn permission prompts off or on, for this run',
  run({ session: { permissionState }, say }: CommandContext): CommandResult {
    permissionState.yolo = !permissionState.yolo;

    return {
      text: permissionState.yolo
        ? say('YOLO is on: calls run without asking. Deny rules still hold.')
        : say('YOLO is off.'),
    };
  },
};

const guard: Command = {
  name: '/guard',
  description: 'Turn Guard, which approves routine work for you, on or off',
  async run({ session: { permissionState }, configuration, say }: CommandContext): Promise<CommandResult> {
    const isOn = !permissionState.guard;

    permissionState.guard = isOn;
    await configuration.save([[['useBananaGuard'], isOn]]);

    return {
      text: isOn
        ? say(
            'Guard is on: edits in the workspace and read-only commands go ahead, and the model judges other commands.',
          )
        : say('Guard is off.'),
    };
  },
};

interface Revocable {
  label: string;
  revoke(): void | Promise<void>;
}

function projectFileWith(
  { projectFiles, untrustedFiles }: Configuration,
  list: RuleList,
  rule: string,
): ProjectFile | undefined {
  const files = list === 'allow' ? projectFiles : [...projectFiles, ...untrustedFiles];

  return files.findLast(({ settings }) => settings.permissions?.[list]?.includes(rule));
}

function importedFileWith(
  { imported }: Configuration,
  list: RuleList,
  rule: string,
): { path: string } | undefined {
  return imported.rules.find((file) => file[list]?.includes(rule));
}

function sourceOf(configuration: Configuration, list: RuleList, rule: string): string {
  const { say } = configuration;
  const own = projectFileWith(configuration, list, rule) ? say('Project settings') : say('Your settings');

  return importedFileWith(configuration, list, rule)?.path ?? own;
}

async function removeRule(
  { configuration, session }: CommandContext,
  list: RuleList,
  rule: string,
): Promise<void> {
  const { user, banya } = configuration;
  const foreign =
    list !== 'ask' && banya?.[list].includes(rule)
      ? banya
      : (importedFileWith(configuration, list, rule) ?? projectFileWith(configuration, list, rule));

  if (foreign) {
    throw new BananaError(
      'unsupported',
      `That rule is in ${foreign.path}, which Banana never writes. Edit it there.`,
    );
  }

  const { updateJsonFile } = await import('../../config/save.ts');

  await updateJsonFile(user.path, (current): Change[] => [
    [
      ['permissions', list],
      current.parse(settingsSchema).permissions?.[list]?.filter((each) => each !== rule),
    ],
  ]);
  await configuration.reloadUserSettings();
  session.permissionState.rules = configuration.rules;
}

async function listEntries(context: CommandContext): Promise<Revocable[]> {
  const { policy, permissionState } = context.session;
  const { directories, origin: root, say } = context.configuration;

  return [
    ...policy.sessionGrants.map((grant) => ({
      label: say('This session: allow {0}', describeGrant(grant, say)),
      revoke: (): void => policy.revoke(grant),
    })),
    ...(await readProjectGrants(directories, root)).map((grant) => ({
      label: say('This project: allow {0}', describeGrant(grant, say)),
      revoke: (): Promise<void> => changeProjectGrants(directories, root, { remove: [grant] }),
    })),
    ...(['allow', 'ask', 'deny'] as const).flatMap((list) =>
      (permissionState.rules[list] ?? []).map((rule) => ({
        label: `${sourceOf(context.configuration, list, rule)}: ${list} "${rule}"`,
        revoke: (): Promise<void> => removeRule(context, list, rule),
      })),
    ),
  ];
}

const permissions: Command = {
  name: '/permissions',
  description: 'List grants and rules; "revoke" removes one',
  async run(context: CommandContext, argument: string): Promise<CommandResult> {
    const { say } = context;
    const entries = await listEntries(context);
    const options = entries.map(({ label }, index) => ({ value: `${index + 1}`, label }));
    const request = /^revoke(?:\s+(\d+))?$/i.exec(argument);

    if (argument !== '' && !request) {
      throw usageError(say('Use /permissions to list, and /permissions revoke [number] to remove.'));
    }

    if (entries.length === 0) {
      return { text: say('There are no grants or rules.') };
    }

    if (!request) {
      const lines = options.map(({ value, label }) => `${value}. ${label}`);

      return { text: [...lines, say('Remove one with /permissions revoke [number].')].join('\n') };
    }

    const number =
      request[1] ?? (await context.ask({ kind: 'select', title: say('Revoke which?'), options }));
    const entry = entries[Number(number) - 1];

    if (number === null) {
      return { text: say('Nothing was revoked.') };
    }

    if (!entry) {
      throw new BananaError('not_found', say('There is no entry {0}. /permissions lists them.', number));
    }

    await entry.revoke();

    return { text: say('Revoked. {0}', entry.label) };
  },
};

export const PERMISSION_COMMANDS: readonly Command[] = [permissions, guard, yolo];
