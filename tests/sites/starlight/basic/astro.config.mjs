import {defineConfig} from 'astro/config';
import starlight from '@astrojs/starlight';
import {pluginLineNumbers} from '@expressive-code/plugin-line-numbers';

export default defineConfig({
  integrations: [
    starlight({
      title: 'Lantern',
      pagefind: false,
      expressiveCode: {plugins: [pluginLineNumbers()]},
    }),
  ],
});
