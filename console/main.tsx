import './styles/base.css';
import './styles/layout.css';
import './styles/sidebar.css';
import './styles/editor.css';
import './styles/results.css';
import './styles/grid.css';
import { render } from 'preact';
import { App } from './app.tsx';
import { refreshCatalog } from './state/catalog.ts';

render(<App />, document.body);
void refreshCatalog();
// Tables may have been written from elsewhere meanwhile.
addEventListener('focus', refreshCatalog);
