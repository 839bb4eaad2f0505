"""The built-in model: downloaded once, and run by llama.cpp in a worker process."""
