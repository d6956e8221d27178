/** One call of `generate_image`. */
import { randomUUID } from 'node:crypto';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import { IMAGE_DEFAULTS, type ImageSettings } from '../../config/image-settings.ts';
import type { Say } from '../../i18n/language.ts';
import { LimitError, withTimeLimit } from '../../platform/http.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { GeneratedImage, ImageProgress } from '../../protocol/images.ts';
import { imageTypeOf } from '../../tools/reading/file-kind.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { ImageArguments } from './arguments.ts';
import { type Output, outputsFor } from './outputs.ts';
import {
  generate,
  generateWithProgress,
  type ImageServer,
  retrieve,
  rootOf,
  type ServerResult,
} from './server.ts';

const MAX_SECONDS = 30 * 60;
const DEFAULT_STEPS = 28;
const DEFAULT_GUIDANCE = 4.5;

interface Surroundings {
  workspace: Workspace;
  settings: ImageSettings;
  say: Say;
}

interface Job extends Surroundings {
  args: ImageArguments;
  /** What every event repeats. */
  identity: { requestId: string; prompt: string; model: string; steps: number };
  outputs: Output[];
  server: ImageServer;
  context: RunContext;
}

async function order({
  args,
  identity,
  outputs,
  server,
  settings,
  say,
  context,
}: Job): Promise<ServerResult> {
  const { requestId, prompt, model, steps } = identity;
  const { size, negative_prompt, seed, guidance_scale = DEFAULT_GUIDANCE, response_format = 'url' } = args;
  const { progress_format = 'url', progress_interval = 1 } = args;
  const body = {
    prompt,
    model,
    n: outputs.length,
    steps,
    guidance_scale,
    response_format,
    size,
    negative_prompt,
    seed,
  };
  const queued = say('Waiting for the image server.');

  function report(progress: ImageProgress, line?: string): void {
    context.emit({ type: 'image_progress', callId: context.callId, progress });

    if (line) {
      context.onOutput(`${line}\n`);
    }
  }

  function relay(phase: 'start' | 'progress', fields: Record<string, unknown>): void {
    const { step, total } = fields;
    const isCounted = typeof step === 'number' && typeof total === 'number';

    report({ ...fields, requestId, phase }, isCounted ? say('Step {0} of {1}', step, total) : undefined);
  }

  if (settings.realtimeProgress === false) {
    context.onOutput(`${queued}\n`);

    return generate(server, body);
  }

  report({ ...identity, phase: 'queued', total: steps, percent: 0, message: queued }, queued);

  try {
    return await generateWithProgress(server, { ...body, progress_format, progress_interval }, relay);
  } catch (error) {
    if (server.signal.aborted || error instanceof LimitError) {
      throw error;
    }

    const message = say('Trying again without previews. {0}', messageOf(error));

    report({ ...identity, phase: 'fallback', message }, message);

    return generate(server, body);
  }
}

async function carryOut(job: Job): Promise<ToolOutput> {
  const { identity, outputs, server, context } = job;
  const { created, data } = await order(job);
  const made: { output: Output; bytes: Buffer; image: GeneratedImage }[] = [];

  for (const [index, entry] of data.entries()) {
    const output = outputs[index];

    if (!output) {
      break;
    }

    const { bytes, url } = await retrieve(server, entry);
    const mime_type = imageTypeOf(bytes);

    if (!mime_type) {
      throw new Error('What the image server sent is not an image, so nothing was saved.');
    }

    const b64_json = url ? null : bytes.toString('base64');

    made.push({ output, bytes, image: { ...identity, index, path: output.path, url, b64_json, mime_type } });
  }

  for (const { output } of made) {
    output.confirmUnchanged();
  }

  for (const { output, bytes } of made) {
    output.save(bytes);
  }

  const images = made.map(({ image }) => image);
  const lines = made.map(
    ({ output, bytes, image }) =>
      `${output.overwrites ? 'Overwrote' : 'Saved'} ${output.name} (${image.mime_type}, ${bytes.length} bytes).`,
  );

  if (made.length < outputs.length) {
    lines.push(`The server made only ${made.length} of the ${outputs.length} images.`);
  }

  context.emit({
    type: 'image_result',
    callId: context.callId,
    result: { ok: true, ...identity, created: created ?? Math.floor(Date.now() / 1000), images },
  });

  return { text: lines.join('\n'), display: { pictures: images.map(({ path }) => path) } };
}

export function prepareGeneration(args: ImageArguments, around: Surroundings): PreparedCall {
  const { workspace, settings, say } = around;
  const { prompt, steps = DEFAULT_STEPS, model = settings.model || IMAGE_DEFAULTS.model } = args;
  const root = rootOf(settings.baseUrl || IMAGE_DEFAULTS.baseUrl);
  const outputs = outputsFor(workspace, args.outputPath, args.n ?? 1);
  const names = outputs.map(({ name, overwrites }) => (overwrites ? say('{0} (overwrites it)', name) : name));

  if (!root) {
    throw new Error(
      'Not run: imageGen.baseUrl is not an HTTP(S) URL. The user can mend it with /imagegen setup.',
    );
  }

  return {
    effects: outputs.map(({ path }) => ({ kind: 'write', path })),
    preview: { subject: names.join(', '), details: prompt },
    run: (context) =>
      withTimeLimit('The image server', MAX_SECONDS, context.signal, (signal) =>
        carryOut({
          ...around,
          args,
          outputs,
          context,
          identity: { requestId: randomUUID(), prompt, model, steps },
          server: { root, env: workspace.env, signal },
        }),
      ),
  };
}
