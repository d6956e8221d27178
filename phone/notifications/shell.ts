/** Keeps the Android shell's notifications in step with the requests that wait. */
import type { NotificationText } from '../../src/remote/notifications.ts';
import type { Machines } from '../machines.ts';
import { joinShell, type Shell, type Tap } from '../native.ts';
import { requestFragment } from '../route.ts';
import { noticeOf, type Subject, tagOf, unsentNoticeOf } from './notice.ts';

/** Undefined in a browser. */
export function notifyThroughShell(machines: Machines): Shell | undefined {
  const shown = new Map<string, Subject>();
  const shell = joinShell({ onTap: (id, tap) => void onTap(id, tap) });

  function show(id: string, { title, body, approvable }: NotificationText): void {
    shell?.showRequest(id, title, body, approvable);
  }

  async function onTap(id: string, tap: Tap): Promise<void> {
    const subject = shown.get(id);

    if (!subject) {
      return;
    }

    const { pairingId, request } = subject;

    if (tap === 'deny' || (tap === 'approve' && noticeOf(request).approvable)) {
      const answering = machines.find(pairingId)?.answer(request, tap);

      if (!(await answering?.catch(() => false)) && shown.has(id)) {
        show(id, unsentNoticeOf(request));
      }
    } else {
      location.hash = requestFragment(pairingId, request);
    }
  }

  function update(): void {
    const waiting = new Map(
      machines.links.flatMap(({ pairing, view }) =>
        view.requests.map((request) => [tagOf(pairing.id, request.id), { pairingId: pairing.id, request }]),
      ),
    );

    for (const id of shown.keys()) {
      if (!waiting.has(id)) {
        shown.delete(id);
        shell?.closeRequest(id);
      }
    }

    for (const [id, subject] of waiting) {
      if (!shown.has(id)) {
        shown.set(id, subject);
        show(id, noticeOf(subject.request));
      }
    }
  }

  if (shell) {
    machines.subscribe(update);
  }

  return shell;
}
