"""The add-on for Home Assistant OS: `folder` writes it, and it talks to its `supervisor`."""
