import 'rapidoc';
import './styles/reference.css';
import { effect } from '@preact/signals';
import { fetchOpenApi, ROOT, token } from './session.ts';
import { theme } from './theme.ts';

const SETTINGS = {
  'render-style': 'focused',
  'show-header': 'false',
  'show-method-in-nav-bar': 'as-colored-text',
  'sort-endpoints-by': 'none',
  'nav-item-overflow': 'wrap',
  'nav-item-spacing': 'compact',
  'schema-expand-level': '2',
  'schema-description-expanded': 'true',
  'show-curl-before-try': 'true',
  'show-components': 'true',
  'allow-server-selection': 'false',
  'allow-spec-url-load': 'false',
  'allow-spec-file-load': 'false',
};

const reference = document.createElement('rapi-doc');
for (const [name, value] of Object.entries(SETTINGS)) reference.setAttribute(name, value);
effect(() => {
  reference.setAttribute('color-scheme', theme.value);
  reference.setAttribute('theme', theme.value === 'dark' ? '#98a2ff' : '#4f5bd5');
});
reference.append(Object.assign(document.createElement('a'), { slot: 'nav-logo', href: ROOT, text: '← Console' }));
document.body.append(reference);

await reference.loadSpec({ ...(await fetchOpenApi<object>()), servers: [{ url: ROOT.href.slice(0, -1) }] });
if (token.value) reference.setApiKey('bearer', token.value);
