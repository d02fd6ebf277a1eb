name: common
version: ~
