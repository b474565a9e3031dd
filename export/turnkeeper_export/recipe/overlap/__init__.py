"""The network that judges sounds over the device's speech."""
