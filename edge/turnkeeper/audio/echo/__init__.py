"""Takes the device's own sound out of its microphone. Start at `canceller`."""
