import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

// A build made for the tests stays in dist/, so it must be the one that users get.
process.env.NODE_ENV = 'production';

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    // The API's content policy allows no font from a `data:` URL.
    assetsInlineLimit: 0,
    // The theme's `light-dark()` colours go out as they are written.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    rolldownOptions: {
      output: {
        // Fonts keep their names, by which the report finds them.
        assetFileNames: ({ names }) => `assets/[name]${names[0]?.endsWith('.css') ? '-[hash]' : ''}[extname]`,
      },
    },
  },
});
