"""Rules that compute facts from an `AnalysisContext`."""
