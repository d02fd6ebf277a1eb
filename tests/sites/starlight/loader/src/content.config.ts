import {defineCollection} from 'astro:content';
import {glob} from 'astro/loaders';
import {docsSchema} from '@astrojs/starlight/schema';

const hidden = ['!**/internal/**', '!**/*.wip.md'];
const docs = defineCollection({
  loader: glob({base: './src/content/docs', pattern: ['**/*.md', ...hidden]}),
  schema: docsSchema(),
});

export const collections = {docs};
