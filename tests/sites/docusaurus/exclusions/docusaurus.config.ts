import type {Config} from '@docusaurus/types';
import type * as Preset from '@docusaurus/preset-classic';
import {privateFolders} from './config/private';
import site from './config/site.json';

const staff = 'staff';
const exclude = [
  ...privateFolders,
  `${staff}/**`,
  '**/*.{wip,old}.md',
  'top.md',
  'notes/*.md',
  '**/Secret*',
  '**/plan-[0-9].md',
  '**/@(todo|scratch).md',
  './dotted/**',
];

const config: Config = {
  title: site.title,
  url: 'https://docs.example.com',
  baseUrl: '/',
  onBrokenLinks: 'ignore',
  presets: [
    [
      'classic',
      {
        docs: {path: site.folder, include: ['**/*.md', 'extra/*.mdx', '!negated.md'], exclude},
        blog: false,
      } satisfies Preset.Options,
    ],
  ],
};

export default config;
