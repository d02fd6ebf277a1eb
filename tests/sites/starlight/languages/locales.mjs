export const locales = {
  root: {label: 'English', lang: 'en'},
  ar: {label: 'العربية', dir: 'rtl'},
  'zh-cn': {label: '简体中文', lang: 'zh-CN'},
};
