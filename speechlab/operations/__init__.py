"""Serving, health, backups and audits."""
