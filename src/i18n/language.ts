/** The interface's own words, in the user's language. What a model reads is never translated. */

export const LANGUAGES = ['en', 'ko'] as const;
export type Language = (typeof LANGUAGES)[number];

/** Takes the English text, in which `{0}`, `{1}` and so on stand for `values`. */
export type Say = (english: string, ...values: (string | number)[]) => string;

export function sayWith(translations: Readonly<Record<string, string>>): Say {
  return (english, ...values): string => {
    const text = (Object.hasOwn(translations, english) && translations[english]) || english;

    return text.replace(
      /\{(\d)\}/g,
      (placeholder, index: string) => `${values[Number(index)] ?? placeholder}`,
    );
  };
}

export const sayInEnglish = sayWith({});

export async function loadLanguage(language: Language): Promise<Say> {
  // Without the attribute each key is also a named export, and a reserved word such as `protected` breaks the build's output.
  return language === 'ko'
    ? sayWith((await import('./korean.json', { with: { type: 'json' } })).default)
    : sayInEnglish;
}

/** `names` are settings and locale variables, most specific first. The first that is set decides. */
export function chooseLanguage(names: readonly (string | undefined)[]): Language {
  return /^(kor?(?![a-z])|korean|한국어)/i.test(names.find((name) => name?.trim())?.trim() ?? '')
    ? 'ko'
    : 'en';
}
