configuration:
  upstream:
    name: Speech-to-text service
    description: >-
      The Wyoming service that transcribes. For an add-on, take the host name from its Info page:
      Whisper is tcp://core-whisper:10300.
  eagerness:
    name: Eagerness
    description: From 0, the most patient, to 1, the fastest.
network:
  10301/tcp: Wyoming, which has no authentication. Home Assistant does not need it opened.
