"""Made-up speech, sounds and scenes, for what the recorded corpora lack."""
