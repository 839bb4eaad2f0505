"""The action table, the prompt builder and citation targets."""
