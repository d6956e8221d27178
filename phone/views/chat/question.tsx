/** Every question but an approval. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type {
  ChecklistQuestion,
  Option,
  SelectQuestion,
  TextQuestion,
} from '../../../src/protocol/questions.ts';
import type { Choice, RemoteQuestion } from '../../../src/remote/messages.ts';
import type { PhoneLink } from '../../../src/remote/phone/link.ts';
import type { PhoneChat } from '../../../src/remote/phone/view.ts';
import { say } from '../../language.ts';
import { visibleProse } from '../../text/visible.ts';
import { Problem } from '../frame.tsx';
import { useAnswering, useTyped } from './answering.ts';
import { TextBox } from './text-box.tsx';

const OTHER_ANSWER = 'Something else…';

type Asked = Exclude<RemoteQuestion, { kind: 'approve' }>;

interface Props<Body> {
  question: Body & { id: string };
  answer(choice: Choice): void;
}

/**
 * The computer asks in its own language. Banana's fixed questions, and the last choice that it adds to the
 * model's, are put into the phone's. What the model wrote stays as it is.
 */
function translated(question: Asked): Asked {
  const title = say(question.title);

  if (!('options' in question)) {
    return { ...question, title };
  }

  const options = question.options.map((option) =>
    title !== question.title || option.label === OTHER_ANSWER
      ? { ...option, label: say(option.label), hint: option.hint && say(option.hint) }
      : option,
  );

  return { ...question, title, options } as Asked;
}

function Label({ label, hint }: Option): JSX.Element {
  return (
    <span class="grow">
      {visibleProse(label)} {hint && <small class="muted">{visibleProse(hint)}</small>}
    </span>
  );
}

function Buttons({ answer, choice }: { answer(choice: Choice): void; choice: Choice }): JSX.Element {
  return (
    <div class="choices">
      <button type="button" onClick={() => answer(null)}>
        {say('Skip')}
      </button>
      <button type="button" class="primary" onClick={() => answer(choice)}>
        {say('Answer')}
      </button>
    </div>
  );
}

function Select({ question, answer }: Props<SelectQuestion>): JSX.Element {
  return (
    <>
      {question.options.map((option) => (
        <button key={option.value} type="button" class="option" onClick={() => answer(option.value)}>
          <Label {...option} />
        </button>
      ))}
      <button type="button" class="small quiet" onClick={() => answer(null)}>
        {say('Skip')}
      </button>
    </>
  );
}

function Checklist({ question, answer }: Props<ChecklistQuestion>): JSX.Element {
  const [options, setOptions] = useState(question.options);

  function toggle(value: string): void {
    setOptions((all) =>
      all.map((each) => (each.value === value ? { ...each, checked: !each.checked } : each)),
    );
  }

  return (
    <>
      {options.map((option) => (
        <label key={option.value} class="option">
          <input type="checkbox" checked={option.checked} onChange={() => toggle(option.value)} />
          <Label {...option} />
        </label>
      ))}
      <Buttons answer={answer} choice={options.filter(({ checked }) => checked).map(({ value }) => value)} />
    </>
  );
}

function Text({ question, answer }: Props<TextQuestion>): JSX.Element {
  const [text = '', setText] = useTyped(question.id, question.initial);

  return (
    <>
      <TextBox label={say('Your answer')} value={text} onChange={setText} />
      <Buttons answer={answer} choice={text} />
    </>
  );
}

function Controls({ question, answer }: Props<Asked>): JSX.Element {
  switch (question.kind) {
    case 'select':
      return <Select question={question} answer={answer} />;
    case 'checklist':
      return <Checklist question={question} answer={answer} />;
    case 'text':
      return <Text question={question} answer={answer} />;
    case 'confirm':
      return (
        <div class="choices">
          <button type="button" onClick={() => answer(false)}>
            {say('No')}
          </button>
          <button type="button" class="primary" onClick={() => answer(true)}>
            {say('Yes')}
          </button>
        </div>
      );
  }
}

export function QuestionCard({
  link,
  chat,
  question: asked,
}: {
  link: PhoneLink;
  chat: PhoneChat;
  question: Asked;
}): JSX.Element {
  const { isDisabled, problem, send } = useAnswering();
  const question = translated(asked);
  const details = 'details' in question && question.details;

  return (
    <section class="card request question" aria-label={say('Question')}>
      {question.title && <h2>{visibleProse(question.title)}</h2>}
      {details && <pre>{visibleProse(details)}</pre>}
      {question.limit ? (
        <p>{say('You are needed at the computer. This phone cannot answer this question.')}</p>
      ) : (
        <fieldset disabled={isDisabled}>
          <Controls question={question} answer={(choice) => send(link.choose(chat, question.id, choice))} />
        </fieldset>
      )}
      <Problem text={problem} />
    </section>
  );
}
