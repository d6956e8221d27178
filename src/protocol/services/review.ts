export type ReviewService = Record<never, never>;
