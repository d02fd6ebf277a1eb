site_name: Languages
plugins:
  - i18n:
      docs_structure: folder
      fallback_to_default: false
      languages:
        - {locale: en, name: English, default: true}
        - {locale: pt_BR, name: Português}
        - {locale: de, name: Deutsch, build: false}
