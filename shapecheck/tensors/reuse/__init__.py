"""Reusing the summary of a call, in the iterations of a loop and for the like layers of a stack."""
