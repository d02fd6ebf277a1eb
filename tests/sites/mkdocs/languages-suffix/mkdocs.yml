site_name: Languages
plugins:
  - i18n:
      languages:
        - {locale: en, name: English, default: true}
        - {locale: fr, name: Français}
        - {locale: de, name: Deutsch, build: false}
