/** Keeps what is new in sight, from its start, until the user scrolls away. */
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_PIXELS = 60;
const MARGIN_PIXELS = 12;

/** What may come after a reply without taking its place as the thing to read. */
const AFTER_A_REPLY = '.working, .turn-end, .receipt, .notice, .problem, .note, .question';

function endOfPage(): number {
  return Math.max(0, document.documentElement.scrollHeight - innerHeight);
}

/** The request or the reply that the conversation ends with. A question is read with the reply that leads to it. */
function latest(): Element | undefined {
  const parts = Array.from(document.querySelector('main')?.children ?? []);
  const last = parts.findLast((part) => !part.matches(AFTER_A_REPLY));
  const question = parts.find((part) => part.matches('.request'));
  const leadsToQuestion = last?.matches('.reply') && last.nextElementSibling === question;

  if (question) {
    return leadsToQuestion ? last : question;
  }

  return last?.matches('.reply, .streaming') ? last : undefined;
}

/** The page's end, or less where the start of `element` would be under the header, whose banners come and go. */
function placeFor(element: Element | null | undefined): number {
  const header = document.querySelector('header')?.offsetHeight ?? 0;
  const start = element ? scrollY + element.getBoundingClientRect().top - header - MARGIN_PIXELS : Infinity;

  return Math.max(0, Math.min(endOfPage(), start));
}

export interface Following {
  /** Whether the waiting question, or else the end, is below the screen. */
  hasMoreBelow: boolean;
  showEnd(): void;
}

/** `oldest` names the first entry, so that the view stays put when earlier ones come or go. */
export function useFollowing(oldest: string | undefined, questionId: string | undefined): Following {
  const [hasMoreBelow, setMoreBelow] = useState(false);
  const kept = useRef({
    follows: 'start' as 'start' | 'end' | 'nothing',
    place: 0,
    end: 0,
    oldest,
    questionId,
  }).current;

  function measure(): void {
    const question = document.querySelector('.request');

    kept.place = scrollY;
    kept.end = endOfPage();
    setMoreBelow(
      question
        ? question.getBoundingClientRect().top > innerHeight * 0.75 && kept.end - scrollY > NEAR_PIXELS
        : kept.end - scrollY > NEAR_PIXELS,
    );
  }

  function onScroll(): void {
    if (Math.abs(scrollY - kept.place) > 1) {
      kept.follows = endOfPage() - scrollY <= NEAR_PIXELS ? 'end' : 'nothing';
    }

    measure();
  }

  function follow(): void {
    const element = latest();
    const start = placeFor(element);

    // Whoever has read on past the start of something stays at its end, until the next thing begins.
    if (kept.follows === 'end' && (start >= scrollY - 1 || questionId !== kept.questionId)) {
      kept.follows = 'start';
    }

    if (kept.follows === 'start') {
      scrollTo(0, start);
    } else if (kept.follows === 'end' && element?.matches('.streaming')) {
      scrollTo(0, endOfPage());
    } else if (oldest !== kept.oldest) {
      scrollBy(0, endOfPage() - kept.end);
    }

    Object.assign(kept, { oldest, questionId });
    measure();
  }

  useLayoutEffect(() => {
    // The user may have scrolled since the last event said so.
    if (kept.place <= endOfPage()) {
      onScroll();
    }

    follow();
    addEventListener('resize', follow);

    return (): void => removeEventListener('resize', follow);
  });

  useLayoutEffect(() => {
    addEventListener('scroll', onScroll, { passive: true });

    return (): void => {
      removeEventListener('scroll', onScroll);
      scrollTo(0, 0);
    };
  }, []);

  function showEnd(): void {
    scrollTo(0, placeFor(document.querySelector('.request')));
    kept.follows = 'end';
    measure();
  }

  return { hasMoreBelow, showEnd };
}
