import {defineConfig} from 'astro/config';
import starlight from '@astrojs/starlight';

const project = 'lantern';
const hosting = {base: `/${project}`, trailingSlash: 'never'};

export default defineConfig({
  ...hosting,
  integrations: [starlight({title: 'Lantern', pagefind: false})],
});
