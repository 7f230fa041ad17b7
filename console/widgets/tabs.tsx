import type { JSX } from 'preact';

interface TabsProps<Key extends string> {
  readonly label: string;
  readonly titles: Readonly<Record<Key, string>>;
  readonly chosen: Key;
  onChoose(key: Key): void;
}

/** Radio buttons, so the arrow keys move between them. */
export function Tabs<Key extends string>({ label, titles, chosen, onChoose }: TabsProps<Key>): JSX.Element {
  return (
    <fieldset class="tabs" aria-label={label}>
      {(Object.keys(titles) as Key[]).map((key) => (
        <label key={key}>
          <input type="radio" name={label} checked={key === chosen} onChange={() => onChoose(key)} />
          {titles[key]}
        </label>
      ))}
    </fieldset>
  );
}
