import './no-eval.js';
import '@fontsource-variable/schibsted-grotesk/wght.css';
import '@fontsource/big-shoulders-stencil/700.css';
import '../../core/report/theme.css';
import './styles/controls.css';
import './styles/tags.css';
import './styles/pages.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { watchForTokens } from './session.js';

watchForTokens();
createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
