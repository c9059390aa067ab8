"""Another system's labels, retrieved passages or last words, as an entry of `tasks`."""
