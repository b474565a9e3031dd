"""The voice-activity network: Silero, under a head of our own."""
