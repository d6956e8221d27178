import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { pairByCode, pairByLink } from '../../src/remote/phone/pairing.ts';
import { CODE_LIFETIME_MS } from '../../src/remote/wire.ts';
import { explain, say } from '../language.ts';
import type { Machines } from '../machines.ts';
import type { Shell } from '../native.ts';
import { HOME } from '../route.ts';
import { storage } from '../storage.ts';
import { BackLink, FarewellNote, Logo, Problem, RelayAddress } from './frame.tsx';

type Step =
  { name: 'start'; problem?: string } | { name: 'connecting' } | { name: 'code' | 'check'; digits: string };

interface Props {
  machines: Machines;
  shell?: Shell;
  link?: string;
}

function phoneName(): string {
  return /iPhone|iPad|Android/.exec(navigator.userAgent)?.[0] ?? 'Phone';
}

function Progress({ step }: { step: Step }): JSX.Element {
  if (step.name === 'code') {
    return (
      <>
        <p>{say('Run /remotetooling in Banana, and type this code.')}</p>
        <output class="digits" aria-label={say('Pairing code')}>
          {step.digits}
        </output>
        <p class="muted">{say('It works once, within {0} minutes.', CODE_LIFETIME_MS / 60_000)}</p>
      </>
    );
  }

  if (step.name === 'check') {
    return (
      <>
        <p>{say('Does the terminal show the same number?')}</p>
        <output class="digits" aria-label={say('Check number')}>
          {step.digits}
        </output>
        <p class="muted">{say('If so, confirm it there. If not, cancel: someone else is in between.')}</p>
      </>
    );
  }

  return <p class="muted">{say('Connecting…')}</p>;
}

export function PairingScreen({ machines, shell, link }: Props): JSX.Element {
  const [step, setStep] = useState<Step>({ name: 'start' });
  const [unusedLink, setUnusedLink] = useState(link);
  const attempt = useMemo(() => ({ controller: new AbortController() }), []);

  useEffect(() => () => attempt.controller.abort(), []);

  async function pair(): Promise<void> {
    attempt.controller = new AbortController();

    const options = { name: phoneName(), signal: attempt.controller.signal };

    setStep({ name: 'connecting' });
    setUnusedLink(undefined);

    try {
      const pairing = unusedLink
        ? await pairByLink(storage, unusedLink, options)
        : await pairByCode(storage, new URL('.', location.href).href, {
            ...options,
            onCode: (digits) => setStep({ name: 'code', digits }),
            onCheckNumber: (digits) => setStep({ name: 'check', digits }),
          });

      await machines.add(pairing);
      location.replace(HOME);

      // Otherwise the browser may clear the keys when space runs low.
      void navigator.storage?.persist?.();
    } catch (error) {
      setStep({ name: 'start', problem: options.signal.aborted ? undefined : explain(error) });
    }
  }

  return (
    <>
      <header class="bar">{machines.links.length > 0 && <BackLink />}</header>
      <main>
        <div class="welcome">
          <Logo size={88} />
          <h1>{say('Pair with a computer')}</h1>
          <p>
            {say(
              'Follow its chats and run them from here. The relay passes messages on, and cannot read them.',
            )}
          </p>
        </div>
        <FarewellNote machines={machines} />
        <section class="card pairing">
          {step.name === 'start' ? (
            <>
              <Problem text={step.problem} />
              <button type="button" class="primary" onClick={pair}>
                {unusedLink ? say('Pair with this computer') : say('Get a pairing code')}
              </button>
              <p class="muted">
                {unusedLink
                  ? say('Go on only if you have just scanned the QR code in your own terminal.')
                  : say('Or scan the QR code that /remotetooling shows.')}
              </p>
            </>
          ) : (
            <>
              <Progress step={step} />
              <button type="button" onClick={() => attempt.controller.abort()}>
                {say('Cancel')}
              </button>
            </>
          )}
        </section>
        <RelayAddress shell={shell} />
      </main>
    </>
  );
}
