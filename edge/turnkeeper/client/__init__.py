"""The app's end of the service's socket, and the lines that both ends speak."""
