import { EventEmitter } from 'node:events';

const KEPT_CHARACTERS = 256 * 1024;

/** The end of what a job has printed, escape codes included. Looking at it takes nothing from the model. */
export class RecentOutput extends EventEmitter<{ text: [string] }> {
  /** How many characters there have been in all. */
  position = 0;

  private kept = '';

  add(text: string): void {
    this.position += text.length;
    this.kept += text;

    if (this.kept.length > 2 * KEPT_CHARACTERS) {
      this.kept = this.kept.slice(-KEPT_CHARACTERS);
    }

    this.emit('text', text);
  }

  /** What is still kept of the output after `position`. */
  since(position: number): string {
    return this.kept.slice(Math.max(0, this.kept.length - (this.position - position)));
  }
}
