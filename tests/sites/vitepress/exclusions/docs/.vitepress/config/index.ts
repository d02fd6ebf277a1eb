import type {UserConfig} from 'vitepress';
import {shared} from './shared';
import hidden from './hidden.json';

const staff = 'staff';

export default {
  extends: shared,
  srcDir: './src',
  srcExclude: [...hidden, `${staff}/**`, '**/*.{wip,old}.md', 'top.md', 'notes/*.md', '**/Secret*', './dotted/**'],
} satisfies UserConfig;
