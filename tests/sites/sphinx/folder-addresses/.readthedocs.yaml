version: 2
sphinx:
  configuration: docs/source/conf.py
  builder: dirhtml
