export const ar = {lang: 'ar', dir: 'rtl'};
