import {defineConfig} from 'astro/config';
import starlight from '@astrojs/starlight';
import type {StarlightUserConfig} from '@astrojs/starlight/types';
import folders from './folders.json';

const options = {
  title: 'Lantern',
  pagefind: false,
  sidebar: [{label: 'Home', link: '/'}],
} satisfies StarlightUserConfig;

export default defineConfig({
  srcDir: `./${folders.source}`,
  build: {format: 'file'},
  integrations: [starlight(options)],
});
