export interface AttemptsRequest {
  count: number;
  /** Each `model` or `provider/model`, taken in turn. */
  models?: string[];
}

export interface AttemptsReport {
  winner: number | null;
}
