/** A whisper.cpp server, with OpenAI's smallest Whisper model put into that program's file format. */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, type LiveServer, serve } from './servers.ts';
import { cached, downloadWeights, install } from './supplies.ts';

const FILES = ['config.json', 'preprocessor_config.json', 'vocab.json', 'model.safetensors'];
const MAGIC = 0x67676d6c;
const FLOAT_32 = 0;
const FLOAT_16 = 1;
/** Ten seconds. Whisper pads every clip to thirty, which takes a busy core minutes. */
const AUDIO_FRAMES = 512;

const SIZES = [
  'vocab_size',
  'max_source_positions',
  'd_model',
  'encoder_attention_heads',
  'encoder_layers',
  'max_target_positions',
  'd_model',
  'decoder_attention_heads',
  'decoder_layers',
  'num_mel_bins',
];

/** From the hub's names for tensors to whisper.cpp's, in order. */
const RENAMES = [
  ['model.', ''],
  ['layers', 'blocks'],
  ['self_attn_layer_norm', 'attn_ln'],
  ['encoder_attn_layer_norm', 'cross_attn_ln'],
  ['final_layer_norm', 'mlp_ln'],
  ['self_attn', 'attn'],
  ['encoder_attn', 'cross_attn'],
  ['q_proj', 'query'],
  ['k_proj', 'key'],
  ['v_proj', 'value'],
  ['out_proj', 'out'],
  ['fc1', 'mlp.0'],
  ['fc2', 'mlp.2'],
  ['encoder.layer_norm', 'encoder.ln_post'],
  ['decoder.layer_norm', 'decoder.ln'],
  ['embed_positions.weight', 'positional_embedding'],
  ['embed_tokens', 'token_embedding'],
];

const integers = (...values: number[]) => Buffer.from(Int32Array.from(values).buffer);

/** The weights are small and finite, so nothing overflows. */
function toHalves(data: Buffer) {
  const halves = new Uint16Array(data.length / 4).map((_, index) => {
    const bits = data.readUInt32LE(index * 4);
    const size = Math.abs(data.readFloatLE(index * 4));
    const magnitude =
      size < 2 ** -14 ? Math.round(size * 2 ** 24) : ((bits & 0x7fffffff) >>> 13) - (112 << 10);

    return ((bits >>> 16) & 0x8000) | magnitude;
  });

  return Buffer.from(halves.buffer);
}

/** The vocabulary spells each unprintable byte as a character from U+0100 on. */
function vocabulary(tokens: Record<string, number>) {
  const unprintable = [...Array(256).keys()].filter(
    (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
  );
  const words = Object.keys(tokens)
    .sort((first, second) => tokens[first] - tokens[second])
    .map((word) =>
      Buffer.from([...word].map((letter) => unprintable[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0))),
    );

  return [integers(words.length), ...words.flatMap((word) => [integers(word.length), word])];
}

function tensors(file: Buffer) {
  const start = 8 + Number(file.readBigUInt64LE());
  const { __metadata__, ...index } = JSON.parse(file.toString('utf8', 8, start));

  return Object.entries(index).flatMap(([given, { shape, data_offsets: offsets }]) => {
    const name = RENAMES.reduce((rest, [from, to]) => rest.replace(from, to), given);
    const data = file.subarray(start + offsets[0], start + offsets[1]);
    const isHalved = shape.length > 1 && !name.endsWith('positional_embedding');
    const sizes = /conv\d\.bias/.test(name) ? [1, ...shape] : shape.toReversed();

    return [
      integers(sizes.length, name.length, isHalved ? FLOAT_16 : FLOAT_32, ...sizes),
      Buffer.from(name),
      isHalved ? toHalves(data) : data,
    ];
  });
}

async function convertModel(folder: string) {
  await downloadWeights(folder, 'openai/whisper-tiny', FILES);

  const [config, { mel_filters: filters }, tokens] = FILES.slice(0, 3).map((name) =>
    JSON.parse(readFileSync(join(folder, name), 'utf8')),
  );

  writeFileSync(
    join(folder, 'model.bin'),
    Buffer.concat([
      integers(MAGIC, ...SIZES.map((name) => config[name]), FLOAT_16, filters.length, filters[0].length),
      Buffer.from(Float32Array.from(filters.flat()).buffer),
      ...vocabulary(tokens),
      ...tensors(readFileSync(join(folder, 'model.safetensors'))),
    ]),
  );
  rmSync(join(folder, 'model.safetensors'));
}

export async function startWhisper(): Promise<LiveServer> {
  const program = await install('whisper-server');
  const model = join(await cached('whisper-tiny', convertModel), 'model.bin');
  const port = await freePort();

  return serve(
    [
      program,
      '--model',
      model,
      '--host',
      '127.0.0.1',
      '--port',
      String(port),
      '--threads',
      '1',
      '--audio-ctx',
      String(AUDIO_FRAMES),
    ],
    port,
    '/health',
  );
}
