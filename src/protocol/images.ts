export type ImageEvent = { type: 'image_progress'; callId: string };
