/** One call of `generate_image`. */
import { randomUUID } from 'node:crypto';
import { extname } from 'node:path';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import { IMAGE_DEFAULTS, type ImageSettings } from '../../config/image-settings.ts';
import type { Say } from '../../i18n/language.ts';
import { isReadOnly, statusOf } from '../../platform/files.ts';
import { LimitError, withTimeLimit } from '../../platform/http.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { GeneratedImage, ImageProgress } from '../../protocol/images.ts';
import { commitChange } from '../../tools/edit/change.ts';
import { imageTypeOf } from '../../tools/reading/file-kind.ts';
import { type Target, targetOf } from '../../tools/target.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { ImageArguments } from './arguments.ts';
import {
  generate,
  generateWithProgress,
  type ImageServer,
  retrieve,
  rootOf,
  type ServerResult,
} from './server.ts';

const IMAGE_EXTENSION = /^\.(png|jpe?g|webp)$/i;

const MAX_SECONDS = 30 * 60;
const DEFAULT_STEPS = 28;
const DEFAULT_GUIDANCE = 4.5;

interface OutputFile extends Target {
  overwrites: boolean;
  /** Throws if the file is no longer the one that was approved. */
  confirmUnchanged(): void;
  save(bytes: Buffer): void;
}

function versionOf(path: string): string | undefined {
  const status = statusOf(path);

  return status && `${status.ino} ${status.size} ${status.mtimeMs}`;
}

function outputAt(target: Target): OutputFile {
  const { path, name } = target;
  const status = statusOf(path);
  const approved = versionOf(path);

  if (status && (!status.isFile() || isReadOnly(path, status))) {
    throw new Error(`${name} is read-only, or not a file. Choose another outputPath.`);
  }

  return {
    ...target,
    overwrites: status !== undefined,
    save: (bytes) => void commitChange(target, bytes),

    confirmUnchanged(): void {
      target.confirmUnmoved();

      if (versionOf(path) !== approved) {
        throw new Error(`${name} changed in the meantime, so nothing was saved. Choose another outputPath.`);
      }
    },
  };
}

function outputsFor(workspace: Workspace, outputPath: string, count: number): OutputFile[] {
  const written = extname(outputPath);
  const stem = outputPath.slice(0, outputPath.length - written.length);
  const extension = written || '.png';

  if (outputPath.endsWith('/') || !IMAGE_EXTENSION.test(extension)) {
    throw new Error('Not run: outputPath must name an image file, such as assets/logo.png.');
  }

  return Array.from({ length: count }, (_, index) =>
    outputAt(targetOf(workspace, count === 1 ? stem + extension : `${stem}-${index + 1}${extension}`)),
  );
}

interface ImageContext {
  workspace: Workspace;
  settings: ImageSettings;
  say: Say;
}

interface ImageJob extends ImageContext {
  args: ImageArguments;
  /** What every event repeats. */
  identity: { requestId: string; prompt: string; model: string; steps: number };
  outputs: OutputFile[];
  server: ImageServer;
  context: RunContext;
}

async function requestImages({
  args,
  identity,
  outputs,
  server,
  settings,
  say,
  context,
}: ImageJob): Promise<ServerResult> {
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

  function reportStep(phase: 'start' | 'progress', fields: Record<string, unknown>): void {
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
    return await generateWithProgress(server, { ...body, progress_format, progress_interval }, reportStep);
  } catch (error) {
    if (server.signal.aborted || error instanceof LimitError) {
      throw error;
    }

    const message = say('Trying again without previews. {0}', messageOf(error));

    report({ ...identity, phase: 'fallback', message }, message);

    return generate(server, body);
  }
}

async function runJob(job: ImageJob): Promise<ToolOutput> {
  const { identity, outputs, server, context } = job;
  const { created, data } = await requestImages(job);
  const made: { output: OutputFile; bytes: Buffer; image: GeneratedImage }[] = [];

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

export function prepareGeneration(args: ImageArguments, around: ImageContext): PreparedCall {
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
        runJob({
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
