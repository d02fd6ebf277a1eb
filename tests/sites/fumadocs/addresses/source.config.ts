import {defineConfig, defineDocs} from 'fumadocs-mdx/config';

const hidden = ['!internal/**', '!**/*.wip.mdx'];

export const docs = defineDocs({
  dir: 'content/manual',
  docs: {files: ['**/*.{md,mdx}', ...hidden]},
});

export default defineConfig({mdxOptions: {rehypeCodeOptions: false}});
