/** What `generate_image` tells clients. `progress` and `result` have the fields that API clients are sent. */

interface Order {
  prompt: string;
  model: string;
  steps: number;
}

export interface GeneratedImage extends Order {
  /** From 0. */
  index: number;
  /** Absolute. */
  path: string;
  url: string | null;
  b64_json: string | null;
  mime_type: string;
  requestId: string;
}

export type ImageProgress = { requestId: string } & (
  | (Order & { phase: 'queued'; total: number; percent: 0; message: string })
  /** The server's own fields, such as `step`, `total`, `percent` and its previews. */
  | { phase: 'start' | 'progress'; [field: string]: unknown }
  | (Order & { phase: 'fallback'; message: string })
);

export interface ImageResult extends Order {
  ok: true;
  requestId: string;
  /** In Unix seconds. */
  created: number;
  images: GeneratedImage[];
}

export type ImageEvent =
  | { type: 'image_progress'; callId: string; progress: ImageProgress }
  /** The images are saved. */
  | { type: 'image_result'; callId: string; result: ImageResult };
