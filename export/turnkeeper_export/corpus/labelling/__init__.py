"""From recordings to a corpus. Each pause labels itself, by whether the speaker went on."""
