/** Signatures that only the model that made them accepts. */
import { demand } from './wire.ts';

export function signatureFor(model: string) {
  return Buffer.from(`signed by ${model}`).toString('base64');
}

export function checkGeminiSignature(model: string, signature: string | undefined, isFirstCall: boolean) {
  if (signature === undefined) {
    demand(!isFirstCall || model.startsWith('gemini-2.'), 'Function call is missing a thought_signature');
  } else {
    demand(
      signature === signatureFor(model) || signature === 'skip_thought_signature_validator',
      'Corrupted thought signature',
    );
  }
}
