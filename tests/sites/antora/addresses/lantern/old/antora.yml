name: lantern
version: 1.0
start_page: setup:first.adoc
