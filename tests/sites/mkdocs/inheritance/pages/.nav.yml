ignore: "ignored.md"
