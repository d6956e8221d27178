/** Where a message is typed, and the messages that are on their way. */
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { MAX_PHOTOS, MAX_TEXT_CHARACTERS } from '../../../src/remote/messages.ts';
import type { PhoneLink } from '../../../src/remote/phone/link.ts';
import type { UnsentMessage } from '../../../src/remote/phone/unsent.ts';
import type { PhoneChat } from '../../../src/remote/phone/view.ts';
import { say } from '../../language.ts';
import { drawThumbnail, type Photo, photoOf } from '../../photos.ts';
import { storage } from '../../storage.ts';
import { visibleProse } from '../../text/visible.ts';
import { Problem } from '../frame.tsx';
import { Icon } from '../icon.tsx';
import { useAsking } from '../sending.ts';
import { TextBox } from './text-box.tsx';

const THUMBNAIL_PIXELS = 192;
const NO_PHOTOS: Photo[] = [];

/** State that is stored, since a phone may end the app whenever it is out of sight. */
function useStored<Value>(key: string, empty: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(empty);

  useEffect(() => {
    void storage
      .get(key)
      .then((stored) => setValue((typed) => (typed === empty && (stored as Value)) || typed));
  }, []);

  function change(next: Value): void {
    setValue(next);
    // With storage full, the draft is still on the screen.
    (next === empty ? storage.delete(key) : storage.set(key, next)).catch(() => undefined);
  }

  return [value, change];
}

function Thumbnail({ photo }: { photo: Photo }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);

  useEffect(() => void drawThumbnail(canvas.current as HTMLCanvasElement, photo), [photo]);

  return <canvas ref={canvas} width={THUMBNAIL_PIXELS} height={THUMBNAIL_PIXELS} />;
}

export function UnsentPrompt({
  link,
  chat,
  message,
}: {
  link: PhoneLink;
  chat?: PhoneChat;
  message: UnsentMessage;
}): JSX.Element {
  const { id, text, photos, state, reason = '' } = message;
  const isOnItsWay = state === 'waiting' || (state === 'unsent' && chat?.presence === 'open');
  const words = {
    unsent: isOnItsWay ? say('Sending…') : say('Unsent. It goes when the chat is within reach.'),
    waiting: say('The model reads it at its next step.'),
    refused: say('Not delivered. {0}', visibleProse(reason)),
    old: say('Unsent for over an hour.'),
  };

  return (
    <div class="prompt unsent">
      {photos.length > 0 && (
        <div class="photos">
          {photos.map((photo, index) => (
            <Thumbnail key={index} photo={photo} />
          ))}
        </div>
      )}
      {text && <p class="bubble">{visibleProse(text)}</p>}
      <p class={isOnItsWay ? 'muted' : 'muted bad'}>{words[state]}</p>
      {!isOnItsWay && (
        <div class="row">
          <button type="button" class="small" onClick={() => link.discard(id)}>
            {say('Discard')}
          </button>
          {state !== 'unsent' && (
            <button type="button" class="small" onClick={() => link.retry(id)}>
              {say('Send now')}
            </button>
          )}
        </div>
      )}
    </div>
  );
}

export function Composer({
  link,
  chat,
  onSent,
}: {
  link: PhoneLink;
  chat: PhoneChat;
  onSent(): void;
}): JSX.Element {
  // Unpairing erases every key that has the pairing's id in second place.
  const key = `draft:${link.pairing.id}:${chat.id}`;
  const [text, setText] = useStored(`${key}:text`, '');
  const [photos, setPhotos] = useStored(`${key}:photos`, NO_PHOTOS);
  const { isBusy, problem, run } = useAsking();
  const picker = useRef<HTMLInputElement>(null);

  async function attach(input: HTMLInputElement): Promise<void> {
    const files = Array.from(input.files ?? []);
    let attached = photos;

    input.value = '';

    for (const file of files) {
      if (attached.length === MAX_PHOTOS) {
        throw new Error(say('A message holds at most {0} photos.', MAX_PHOTOS));
      }

      attached = [...attached, await photoOf(file)];
      setPhotos(attached);
    }
  }

  async function send(): Promise<void> {
    if (text.length > MAX_TEXT_CHARACTERS) {
      throw new Error(say('A message holds at most {0} characters.', MAX_TEXT_CHARACTERS));
    }

    await link.send(chat.id, { text: text.trim(), photos });
    setText('');
    setPhotos(NO_PHOTOS);
    onSent();
  }

  return (
    <>
      <Problem text={problem} />
      {photos.length > 0 && (
        <div class="photos">
          {photos.map((photo, index) => (
            <button
              key={index}
              type="button"
              aria-label={say('Remove photo {0}', index + 1)}
              onClick={() => setPhotos(photos.length > 1 ? photos.toSpliced(index, 1) : NO_PHOTOS)}
            >
              <Thumbnail photo={photo} />
              <Icon name="failed" />
            </button>
          ))}
        </div>
      )}
      <div class="composer">
        <input
          ref={picker}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={({ currentTarget }) => run(() => attach(currentTarget))}
        />
        <button type="button" class="icon quiet" disabled={isBusy} onClick={() => picker.current?.click()}>
          <Icon name="photo" label={say('Add photos')} />
        </button>
        <TextBox
          label={chat.state.isInTurn ? say('Steer this turn') : say('Message')}
          value={text}
          onChange={setText}
        />
        <button
          type="button"
          class="icon primary"
          disabled={isBusy || (text.trim() === '' && photos.length === 0)}
          onClick={() => run(send)}
        >
          <Icon name="send" label={say('Send')} />
        </button>
      </div>
    </>
  );
}
