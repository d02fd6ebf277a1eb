name: tools
version: v4
