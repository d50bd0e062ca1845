"""Phonestheme minimal pairs and their scores under language models."""
