import {defineConfig} from 'astro/config';
import starlight from '@astrojs/starlight';
import {locales} from './locales.mjs';

export default defineConfig({
  integrations: [starlight({title: 'Lantern', pagefind: false, locales})],
});
