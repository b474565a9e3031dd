"""Ways to run the slow stages: `replay` waits for them, and `live` holds them to deadlines."""
