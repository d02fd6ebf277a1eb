name: lantern
version: '2.1'
asciidoc:
  attributes:
    hard: MARKHARDOFCOMPONENT
    soft: MARKSOFTOFCOMPONENT
    softer: MARKSOFTEROFCOMPONENT@
    joined: 'with {hard}'
    unused: MARKUNUSEDOFCOMPONENT
