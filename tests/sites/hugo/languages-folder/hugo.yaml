baseURL: https://example.com/
defaultContentLanguage: fr
defaultContentLanguageInSubdir: true
languages:
  fr: {weight: 1, contentDir: content/french}
  en:
    weight: 2
    contentDir: content/english
    permalinks: {guide: "/handbook/:contentbasename/"}
  de: {weight: 3, contentDir: content/german, disabled: true}
