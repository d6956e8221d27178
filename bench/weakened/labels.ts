export const FALSE_ALARMS: [beginning: string, why: string][] = [];
