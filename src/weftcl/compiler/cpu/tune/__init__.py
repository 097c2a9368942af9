"""Passes that only gain speed, so that each can be skipped."""
