import type { Signal } from '@preact/signals';
import type { JSX } from 'preact';

interface FieldProps {
  readonly label: string;
  readonly text: Signal<string>;
  readonly placeholder?: string;
  readonly required?: boolean;
  readonly isSecret?: boolean;
}

export function Field({ label, text, isSecret, ...rest }: FieldProps): JSX.Element {
  return (
    <label class="field">
      {label}
      <input
        {...rest}
        {...(isSecret ? { type: 'password' as const } : { type: 'text' as const })}
        value={text.value}
        autocomplete="off"
        spellcheck={false}
        onInput={({ currentTarget }) => (text.value = currentTarget.value)}
      />
    </label>
  );
}
