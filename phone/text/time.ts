import { language, say } from '../language.ts';

/** The time of day, after the date unless that is today. */
export function timeInWords(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();

  return date.toLocaleString(navigator.language.startsWith(language) ? navigator.language : language, {
    ...(!isToday && { month: 'short', day: 'numeric' }),
    hour: 'numeric',
    minute: '2-digit',
  });
}

export function durationInWords(milliseconds: number): string {
  const seconds = Math.max(1, Math.round(milliseconds / 1000));

  return seconds < 60 ? say('{0} s', seconds) : say('{0} min {1} s', Math.floor(seconds / 60), seconds % 60);
}
