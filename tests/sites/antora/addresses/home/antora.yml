name: ROOT
version: ~
