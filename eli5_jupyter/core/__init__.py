"""The pipeline from a request to a stream of events, shared by every host."""
