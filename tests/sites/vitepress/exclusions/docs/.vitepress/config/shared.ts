export const shared = {title: 'Lantern', srcExclude: ['**/TODO.md', 'parts/**']};
