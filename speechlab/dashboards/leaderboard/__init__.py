"""A run's page: which method wins?"""
