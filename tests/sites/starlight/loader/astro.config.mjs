import {defineConfig} from 'astro/config';
import starlight from '@astrojs/starlight';

export default defineConfig({
  trailingSlash: 'always',
  integrations: [
    starlight({
      title: 'Lantern',
      pagefind: false,
      defaultLocale: 'en',
      locales: {en: {label: 'English'}, de: {label: 'Deutsch'}},
    }),
  ],
});
